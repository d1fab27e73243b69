dnl What the client library and tensorctl need from the build machine.
AC_DEFUN([TENSORD_CLIENT], [
PKG_INSTALLDIR
AC_CONFIG_FILES([client/tensord.pc])

AC_ARG_ENABLE([tensorctl],
    [AS_HELP_STRING([--disable-tensorctl], [do not build tensorctl, which needs stb, libjpeg and Jansson])],
    [], [enable_tensorctl=yes])
AS_IF([test "$enable_tensorctl" = yes],
    [PKG_CHECK_MODULES([TENSORCTL], [stb libjpeg jansson], [],
        [AC_MSG_ERROR([tensorctl needs stb, libjpeg and Jansson: install them, or use --disable-tensorctl])])])
AM_CONDITIONAL([BUILD_TENSORCTL], [test "$enable_tensorctl" = yes])
])
