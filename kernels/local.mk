# Compiled once for each instruction set.
KERNEL_SOURCES = \
	kernels/table.c \
	kernels/map/affine.c \
	kernels/map/binary.c \
	kernels/map/f32.c \
	kernels/map/i16.c \
	kernels/map/i32.c \
	kernels/map/i8.c \
	kernels/map/integer.h \
	kernels/map/map.c kernels/map/map.h \
	kernels/map/order.h \
	kernels/map/prelu.h \
	kernels/map/stage.h \
	kernels/map/u16.c \
	kernels/map/u8.c \
	kernels/map/widths.h \
	kernels/simd/avx2.h \
	kernels/simd/avx512.h \
	kernels/simd/elements.h \
	kernels/simd/generic.h \
	kernels/simd/generic_narrowing.h \
	kernels/simd/halves.h \
	kernels/simd/isa.h \
	kernels/simd/lane_masks.h \
	kernels/simd/neon.h \
	kernels/simd/rounding.h \
	kernels/simd/simd.h \
	kernels/simd/types.h

# Without errno a square root is one instruction; no result changes. Kernels read one block of
# memory through several vector types.
KERNEL_CFLAGS = $(AM_CFLAGS) -fno-math-errno -fno-strict-aliasing
AVX2_CFLAGS = $(KERNEL_CFLAGS) -DISA_AVX2 -mavx2 -mfma -mbmi2
AVX512_CFLAGS = $(KERNEL_CFLAGS) -DISA_AVX512 -mavx2 -mfma -mbmi2 \
	-mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
NEON_CFLAGS = $(KERNEL_CFLAGS) -DISA_NEON

KERNEL_LIBS = libkernels.a libkernels_generic.a
noinst_LIBRARIES += $(KERNEL_LIBS)

libkernels_a_SOURCES = kernels/available.c kernels/cache_line.h kernels/kernels.h kernels/view.h
libkernels_a_CFLAGS = $(KERNEL_CFLAGS)

libkernels_generic_a_SOURCES = $(KERNEL_SOURCES)
libkernels_generic_a_CFLAGS = $(KERNEL_CFLAGS)

libkernels_avx2_a_SOURCES = $(KERNEL_SOURCES)
libkernels_avx2_a_CFLAGS = $(AVX2_CFLAGS)

libkernels_avx512_a_SOURCES = $(KERNEL_SOURCES)
libkernels_avx512_a_CFLAGS = $(AVX512_CFLAGS)

libkernels_neon_a_SOURCES = $(KERNEL_SOURCES)
libkernels_neon_a_CFLAGS = $(NEON_CFLAGS)

if HOST_X86_64
KERNEL_LIBS += libkernels_avx2.a libkernels_avx512.a
endif
if HOST_AARCH64
KERNEL_LIBS += libkernels_neon.a
endif
if HOST_ARMV7
KERNEL_LIBS += libkernels_neon.a
NEON_CFLAGS += -mfpu=neon
endif

include kernels/copy/local.mk
include kernels/maths/local.mk
include kernels/window/local.mk
include kernels/image/local.mk
include kernels/reduce/local.mk
