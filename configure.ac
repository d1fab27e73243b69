AC_INIT([tensord], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT

AC_OPENMP
AS_IF([test -z "$OPENMP_CFLAGS"], [AC_MSG_ERROR([the C compiler must support OpenMP])])

PKG_CHECK_MODULES([UV], [libuv])
PKG_CHECK_MODULES([SYSTEMD], [libsystemd])
dnl msgpack-c renamed its pkg-config file in version 6.
PKG_CHECK_EXISTS([msgpack-c], [MSGPACK_MODULE=msgpack-c], [MSGPACK_MODULE=msgpack])
PKG_CHECK_MODULES([MSGPACK], [$MSGPACK_MODULE])
AC_SUBST([MSGPACK_MODULE])

TENSORD_TESTS

AM_CONDITIONAL([HOST_X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([HOST_AARCH64], [test "$host_cpu" = aarch64])
AM_CONDITIONAL([HOST_ARMV7], [case $host_cpu in arm*) true ;; *) false ;; esac])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

TENSORD_CLIENT
TENSORD_BENCH

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
