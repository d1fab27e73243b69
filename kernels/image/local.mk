KERNEL_SOURCES += \
	kernels/image/axis.h \
	kernels/image/columns.c \
	kernels/image/image.c kernels/image/image.h \
	kernels/image/internal.h \
	kernels/image/rows.c \
	kernels/image/yuv.c \
	kernels/simd/pixels.h \
	kernels/simd/pixels/avx2.h \
	kernels/simd/pixels/avx512.h \
	kernels/simd/pixels/generic.h \
	kernels/simd/pixels/neon.h

libcompiler_la_SOURCES += \
	daemon/compiler/functions/resize.c daemon/compiler/functions/resize.h \
	daemon/compiler/functions/yuv.c daemon/compiler/functions/yuv.h

libexec_la_SOURCES += \
	daemon/exec/operators/resize.c \
	daemon/exec/operators/resize_tables.c daemon/exec/operators/resize_tables.h \
	daemon/exec/operators/yuv.c daemon/exec/operators/yuv.h

EXTRA_DIST += docs/images.md
