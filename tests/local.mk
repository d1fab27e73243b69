TEST_CFLAGS = $(AM_CFLAGS) $(CRITERION_CFLAGS)

AM_TESTS_ENVIRONMENT = export TENSORD_COMMAND="$${TENSORD_COMMAND:-$(abs_top_builddir)/tensord}";

EXTRA_DIST += tests/conftest.py tests/support/rpc.py

include tests/kernels/local.mk
include tests/compiler/local.mk
include tests/server/local.mk
include tests/client/local.mk
include tests/language/local.mk
include tests/python/local.mk
