KERNEL_SOURCES += \
	kernels/reduce/columns.h \
	kernels/reduce/extreme.c kernels/reduce/extreme.h \
	kernels/reduce/kernel.h \
	kernels/reduce/parts.h \
	kernels/reduce/rank.c \
	kernels/reduce/reduce.c kernels/reduce/reduce.h \
	kernels/reduce/reducer.h \
	kernels/reduce/round.c \
	kernels/reduce/row_sums.h \
	kernels/reduce/rows.h \
	kernels/reduce/sum.c \
	kernels/reduce/take.c \
	kernels/simd/lookup.h \
	kernels/simd/lookup/avx2.h \
	kernels/simd/lookup/avx512.h \
	kernels/simd/lookup/generic.h \
	kernels/simd/lookup/neon.h \
	kernels/simd/sums.h \
	kernels/simd/sums/avx2.h \
	kernels/simd/sums/avx512.h \
	kernels/simd/sums/generic.h \
	kernels/simd/sums/neon.h
