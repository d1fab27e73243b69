tests_test_kernels_SOURCES += \
	tests/kernels/image/resize.c \
	tests/kernels/image/yuv.c

PYTEST_FILES += tests/kernels/image/test_opencv.py
