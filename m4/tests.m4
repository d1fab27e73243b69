dnl The test runners. The product builds without them, and then `make check` fails and says why.
AC_DEFUN([TENSORD_TESTS], [
PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes], [have_criterion=no])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

dnl A distribution's modules belong to its own interpreter, which may not come first on PATH.
AC_SUBST([TEST_PYTHON_MODULES], ['pytest, numpy, msgpack, cv2, mpmath, pynvim, PIL'])
AC_ARG_VAR([TEST_PYTHON], [the Python interpreter that runs the tests])
AC_CACHE_CHECK([for a Python with $TEST_PYTHON_MODULES], [ac_cv_path_TEST_PYTHON], [
    AC_PATH_PROGS_FEATURE_CHECK([TEST_PYTHON], [python3],
        [AS_IF(["$ac_path_TEST_PYTHON" -c "import $TEST_PYTHON_MODULES" 2>&AS_MESSAGE_LOG_FD],
               [ac_cv_path_TEST_PYTHON=$ac_path_TEST_PYTHON ac_path_TEST_PYTHON_found=:])],
        [ac_cv_path_TEST_PYTHON=no], [$PATH$PATH_SEPARATOR/usr/bin])])
TEST_PYTHON=$ac_cv_path_TEST_PYTHON
AM_CONDITIONAL([HAVE_PYTEST], [test "$TEST_PYTHON" != no])
])
