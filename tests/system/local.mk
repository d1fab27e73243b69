# These need root and take minutes, so they are no part of `make check`.
.PHONY: check-container check-machine
check-container check-machine:
	MAKEFLAGS= $(srcdir)/tests/system/$(@:check-%=%)

EXTRA_DIST += \
	tests/system/app.cc \
	tests/system/container \
	tests/system/guest.sh \
	tests/system/install \
	tests/system/machine \
	tests/system/selftest.service \
	tests/system/steady.c \
	tests/system/steady.py \
	tests/system/test_service.py
