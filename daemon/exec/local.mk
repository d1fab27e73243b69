libexec_la_CFLAGS = $(AM_CFLAGS) -static
libexec_la_SOURCES += \
	daemon/exec/engine.c daemon/exec/engine.h \
	daemon/exec/evaluate.c daemon/exec/evaluate.h \
	daemon/exec/overlap.c daemon/exec/overlap.h \
	daemon/exec/runner.c daemon/exec/runner.h \
	daemon/exec/tabulate.c daemon/exec/tabulate.h \
	daemon/exec/operators/elementwise.c daemon/exec/operators/elementwise.h \
	daemon/exec/operators/join.c \
	daemon/exec/operators/reshape.c \
	daemon/exec/operators/view.c
