tests_test_kernels_SOURCES += \
	tests/kernels/image/resize.c \
	tests/kernels/image/yuv.c
