KERNEL_SOURCES += \
	kernels/simd/window.h \
	kernels/simd/window/avx2.h \
	kernels/simd/window/avx512.h \
	kernels/simd/window/generic.h \
	kernels/simd/window/neon.h \
	kernels/window/correlate.c \
	kernels/window/divide.c \
	kernels/window/fold.c \
	kernels/window/max3x3.c \
	kernels/window/max3x3_flat.c \
	kernels/window/parts.h \
	kernels/window/pick.c \
	kernels/window/window.h

libcompiler_la_SOURCES += \
	daemon/compiler/functions/filter.c daemon/compiler/functions/filter.h \
	daemon/compiler/functions/layout.c daemon/compiler/functions/layout.h \
	daemon/compiler/functions/pool.c daemon/compiler/functions/pool.h \
	daemon/compiler/functions/window.c daemon/compiler/functions/window.h

libexec_la_SOURCES += \
	daemon/exec/operators/filter.c \
	daemon/exec/operators/pool.c \
	daemon/exec/operators/sweep.c daemon/exec/operators/sweep.h \
	daemon/exec/operators/window.c daemon/exec/operators/window.h

EXTRA_DIST += docs/windows.md
