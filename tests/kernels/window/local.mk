tests_test_kernels_SOURCES += \
	tests/kernels/window/image.c tests/kernels/window/image.h \
	tests/kernels/window/test_filter.c \
	tests/kernels/window/test_pool.c

PYTEST_FILES += tests/kernels/window/test_windows.py
