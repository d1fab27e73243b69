dnl The optional libraries that the benchmarks compare against.
AC_DEFUN([TENSORD_BENCH], [:])
