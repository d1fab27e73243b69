# Starts the real daemon for the tests here and for the benchmarks.
noinst_LTLIBRARIES += libprivatedaemon.la
libprivatedaemon_la_SOURCES = tests/support/daemon.c tests/support/daemon.h
