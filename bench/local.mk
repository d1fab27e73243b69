EXTRA_PROGRAMS += bench/tensord-bench
CLEANFILES += bench/tensord-bench$(EXEEXT)
EXTRA_DIST += bench/racing.py bench/results.py

# The interpreter whose libraries are raced. bench/libraries/environment.yml describes a better one.
BENCH_INTERPRETER = $(TEST_PYTHON)
BENCH_PYTHONPATH = $(srcdir)/bench:$(srcdir)/client/python:$(srcdir)/client/python/examples

# One loop, for each instruction set that the kernels have.
FUSED_LIBS = $(filter libfused_%,$(KERNEL_LIBS:libkernels_%=libfused_%))
EXTRA_LIBRARIES = libfused_generic.a libfused_avx2.a libfused_avx512.a libfused_neon.a
CLEANFILES += $(EXTRA_LIBRARIES)
libfused_generic_a_SOURCES = bench/fused_gamma.c bench/fused_gamma.h
libfused_generic_a_CFLAGS = $(KERNEL_CFLAGS)
libfused_avx2_a_SOURCES = bench/fused_gamma.c
libfused_avx2_a_CFLAGS = $(AVX2_CFLAGS)
libfused_avx512_a_SOURCES = bench/fused_gamma.c
libfused_avx512_a_CFLAGS = $(AVX512_CFLAGS)
libfused_neon_a_SOURCES = bench/fused_gamma.c
libfused_neon_a_CFLAGS = $(NEON_CFLAGS)

bench_tensord_bench_SOURCES = \
	bench/bench.h \
	bench/bytes.c \
	bench/echo.c \
	bench/loops.c \
	bench/main.c \
	bench/python.c \
	bench/race.c \
	bench/rivals.h \
	bench/rows.c \
	bench/table.c \
	bench/vector_pow.c \
	bench/work.c \
	bench/xnnpack.c
bench_tensord_bench_CPPFLAGS = $(APP_CPPFLAGS)
bench_tensord_bench_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
bench_tensord_bench_LDADD = libtensord.la libprivatedaemon.la $(FUSED_LIBS) $(KERNEL_LIBS) \
	libproto.la $(BENCH_LIBS) -lm

# These must come after the -O2 in CFLAGS.
BENCH_LOOP_CFLAGS = -O3 -fno-trapping-math $(BENCH_NATIVE_CFLAGS)
bench/tensord_bench-byte%: override CFLAGS += $(BENCH_LOOP_CFLAGS)
bench/tensord_bench-loop%: override CFLAGS += $(BENCH_LOOP_CFLAGS)

# For example: make bench BENCH_OPTIONS='--size large --seconds 20 "pow*"'
.PHONY: bench
bench: tensord$(EXEEXT) bench/tensord-bench$(EXEEXT)
	@PYTHONPATH=$(BENCH_PYTHONPATH) TENSORD_COMMAND=./tensord$(EXEEXT) \
		bench/tensord-bench$(EXEEXT) --python '$(BENCH_INTERPRETER)' $(BENCH_OPTIONS)

# TEST_PYTHON is "no" if any module of the tests is missing, but the benchmarks need fewer.
.PHONY: need-bench-interpreter
need-bench-interpreter:
	@test '$(BENCH_INTERPRETER)' != no || \
		{ echo 'Set BENCH_INTERPRETER to a Python that has NumPy and msgpack.' >&2; exit 1; }

include bench/libraries/local.mk
include bench/pipelines/local.mk
include bench/report/local.mk
include bench/sharing/local.mk
include bench/sweep/local.mk
