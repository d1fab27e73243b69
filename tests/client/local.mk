# Starts the real daemon for the tests here and for the benchmarks.
noinst_LTLIBRARIES += libprivatedaemon.la
libprivatedaemon_la_SOURCES = tests/support/daemon.c tests/support/daemon.h

EXTRA_DIST += tests/client/conftest.py
PYTEST_FILES += tests/client/test_apps.py
if BUILD_TENSORCTL
PYTEST_FILES += tests/client/test_commands.py tests/client/test_files.py
endif

if HAVE_CRITERION
check_PROGRAMS += tests/client/library
TESTS += tests/client/library
tests_client_library_CPPFLAGS = $(APP_CPPFLAGS)
tests_client_library_CFLAGS = $(TEST_CFLAGS) -pthread
tests_client_library_LDADD = libtensord.la libprivatedaemon.la $(CRITERION_LIBS)
tests_client_library_SOURCES = \
	tests/client/fixture.c tests/client/fixture.h \
	tests/client/handle.c \
	tests/client/job.c \
	tests/client/memory.c \
	tests/client/polling.c \
	tests/client/run.c
endif
