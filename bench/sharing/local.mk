EXTRA_PROGRAMS += bench/sharing/app
bench_sharing_app_SOURCES = bench/sharing/app.c bench/sharing/backends.c bench/sharing/work.h
bench_sharing_app_CPPFLAGS = $(APP_CPPFLAGS)
bench_sharing_app_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
# No wrapper script and no path into the build tree, since other users run it too.
bench_sharing_app_LDFLAGS = -static
bench_sharing_app_LDADD = libtensord.la libexec.la libcompiler.la libkernels.la libproto.la -lm

EXTRA_DIST += bench/sharing/harness.py bench/sharing/run.py
CLEANFILES += bench/sharing/app$(EXEEXT)

# For example: make bench-sharing SHARING_OPTIONS='--seconds 5 paced crowded'
.PHONY: bench-sharing
bench-sharing: tensord$(EXEEXT) bench/sharing/app$(EXEEXT)
	$(TEST_PYTHON) -B $(srcdir)/bench/sharing/run.py --daemon ./tensord$(EXEEXT) \
		--app bench/sharing/app$(EXEEXT) $(SHARING_OPTIONS)
