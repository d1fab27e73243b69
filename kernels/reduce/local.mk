KERNEL_SOURCES += \
	kernels/reduce/columns.h \
	kernels/reduce/extreme.c \
	kernels/reduce/parts.h \
	kernels/reduce/reduce.c kernels/reduce/reduce.h \
	kernels/reduce/round.c \
	kernels/reduce/sum.c \
	kernels/reduce/take.c \
	kernels/simd/lookup.h \
	kernels/simd/lookup/avx2.h \
	kernels/simd/lookup/avx512.h \
	kernels/simd/lookup/generic.h \
	kernels/simd/lookup/neon.h

libcompiler_la_SOURCES += \
	daemon/compiler/functions/axes.c daemon/compiler/functions/axes.h \
	daemon/compiler/functions/reduce.c \
	daemon/compiler/functions/reduction.c daemon/compiler/functions/reduction.h \
	daemon/compiler/functions/take.c daemon/compiler/functions/take.h

libexec_la_SOURCES += \
	daemon/exec/operators/reduce.c \
	daemon/exec/operators/take.c
