tests_test_kernels_SOURCES += \
	tests/kernels/reduce/test_reduce.c \
	tests/kernels/reduce/test_round.c \
	tests/kernels/reduce/test_take.c

PYTEST_FILES += tests/kernels/reduce/test_storing.py
