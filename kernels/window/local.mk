KERNEL_SOURCES += \
	kernels/simd/window.h \
	kernels/simd/window/avx2.h \
	kernels/simd/window/avx512.h \
	kernels/simd/window/generic.h \
	kernels/simd/window/neon.h \
	kernels/window/correlate.c \
	kernels/window/correlate_whole.c \
	kernels/window/divide.c \
	kernels/window/fold.c \
	kernels/window/max3x3.c \
	kernels/window/max3x3_flat.c \
	kernels/window/max3x3_narrow.c \
	kernels/window/max3x3_strips.c \
	kernels/window/parts.h \
	kernels/window/pick.c \
	kernels/window/slide.c \
	kernels/window/window.h
