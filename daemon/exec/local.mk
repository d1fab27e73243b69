noinst_LIBRARIES += libexec.a
libexec_a_SOURCES = \
	daemon/exec/copy.h \
	daemon/exec/engine.c daemon/exec/engine.h \
	daemon/exec/evaluate.c daemon/exec/evaluate.h \
	daemon/exec/overlap.c daemon/exec/overlap.h \
	daemon/exec/runner.c daemon/exec/runner.h \
	daemon/exec/tabulate.c daemon/exec/tabulate.h \
	daemon/exec/whole_loops.c daemon/exec/whole_loops.h \
	daemon/exec/operators/divisors.c daemon/exec/operators/divisors.h \
	daemon/exec/operators/elementwise.c daemon/exec/operators/elementwise.h \
	daemon/exec/operators/filter.c \
	daemon/exec/operators/join.c \
	daemon/exec/operators/nonzero.c \
	daemon/exec/operators/pool.c \
	daemon/exec/operators/reduce.c \
	daemon/exec/operators/reshape.c \
	daemon/exec/operators/resize.c \
	daemon/exec/operators/resize_tables.c daemon/exec/operators/resize_tables.h \
	daemon/exec/operators/sweep.c daemon/exec/operators/sweep.h \
	daemon/exec/operators/take.c \
	daemon/exec/operators/traversal.c daemon/exec/operators/traversal.h \
	daemon/exec/operators/view.c \
	daemon/exec/operators/window.c daemon/exec/operators/window.h \
	daemon/exec/operators/yuv.c daemon/exec/operators/yuv.h
