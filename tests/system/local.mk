# These need root and take minutes, so they are no part of `make check`.
.PHONY: check-container check-machine
check-container check-machine:
	MAKEFLAGS= $(srcdir)/tests/system/$(@:check-%=%)

# The tests build this against what was installed. It is here for its compiler options, to be linted.
EXTRA_PROGRAMS += tests/system/steady
tests_system_steady_CPPFLAGS = $(APP_CPPFLAGS)
tests_system_steady_LDADD = libtensord.la

EXTRA_DIST += \
	tests/system/app.cc \
	tests/system/container \
	tests/system/guest.sh \
	tests/system/install \
	tests/system/machine \
	tests/system/selftest.service \
	tests/system/steady.py \
	tests/system/test_service.py
