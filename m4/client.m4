dnl What the client library and tensorctl need from the build machine.
AC_DEFUN([TENSORD_CLIENT], [:])
