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
