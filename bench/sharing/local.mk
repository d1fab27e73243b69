EXTRA_PROGRAMS += bench/sharing/app
bench_sharing_app_SOURCES = \
	bench/bytes.c \
	bench/echo.c \
	bench/loops.c \
	bench/rows.c \
	bench/sharing/app.c \
	bench/sharing/contenders.c bench/sharing/contenders.h \
	bench/vector_pow.c \
	bench/work.c \
	bench/xnnpack.c
bench_sharing_app_CPPFLAGS = $(APP_CPPFLAGS)
bench_sharing_app_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
# No wrapper script and no path into the build tree, since other users run it too.
bench_sharing_app_LDFLAGS = -static
bench_sharing_app_LDADD = libtensord.la libexec.a libcompiler.a $(FUSED_LIBS) $(KERNEL_LIBS) \
	libproto.la $(BENCH_LIBS) -lm

EXTRA_DIST += bench/sharing/harness.py bench/sharing/pipeline_app.py bench/sharing/run.py
CLEANFILES += bench/sharing/app$(EXEEXT)

# For example: make bench-sharing SHARING_OPTIONS='--rounds 9 paced limit'
.PHONY: bench-sharing
bench-sharing: need-bench-interpreter tensord$(EXEEXT) bench/sharing/app$(EXEEXT)
	@PYTHONPATH=$(BENCH_PYTHONPATH):$(srcdir)/bench/pipelines \
		$(BENCH_INTERPRETER) -B $(srcdir)/bench/sharing/run.py --daemon ./tensord$(EXEEXT) \
		--app bench/sharing/app$(EXEEXT) $(SHARING_OPTIONS)
