KERNEL_SOURCES += \
	kernels/maths/coefficients.h \
	kernels/maths/exp.c \
	kernels/maths/exponential.h \
	kernels/maths/gamma.h \
	kernels/maths/gamma_loop.c \
	kernels/maths/group.h \
	kernels/maths/log.c \
	kernels/maths/logarithm.h \
	kernels/maths/maths.c kernels/maths/maths.h \
	kernels/maths/pow.c \
	kernels/maths/pow_uniform.c \
	kernels/maths/power.h \
	kernels/maths/ranges.h \
	kernels/maths/sigmoid.c \
	kernels/maths/tanh.c \
	kernels/simd/table.h \
	kernels/simd/table/avx2.h \
	kernels/simd/table/avx512.h \
	kernels/simd/table/generic.h \
	kernels/simd/table/neon.h

EXTRA_DIST += kernels/maths/fit.py
