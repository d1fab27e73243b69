# A folder's local.mk adds its suites to `make check` like this:
#
#     PYTEST_FILES += tests/example/test_one.py tests/example/test_two.py
#     EXTRA_DIST += tests/example/helpers.py
#
#     if HAVE_CRITERION
#     check_PROGRAMS += tests/example/suite
#     TESTS += tests/example/suite
#     tests_example_suite_SOURCES = tests/example/suite.c
#     tests_example_suite_CFLAGS = $(TEST_CFLAGS)
#     tests_example_suite_LDADD = $(CRITERION_LIBS)
#     endif
#
# Each Python file is distributed, and is a pytest run of its own, so `make -j check` spreads them
# over the cores. `make check TESTS=tests/example/test_one.py` runs one. Tests find the daemon in
# $TENSORD_COMMAND, and all else that was built under $TENSORD_BUILD_DIR.

PYTEST_FILES =
TEST_CFLAGS = $(AM_CFLAGS) $(CRITERION_CFLAGS)

TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(TEST_PYTHON) -m pytest
AM_TESTS_ENVIRONMENT = \
	export TENSORD_COMMAND="$${TENSORD_COMMAND:-$(abs_top_builddir)/tensord}"; \
	export TENSORD_BUILD_DIR="$(abs_top_builddir)" PYTHONDONTWRITEBYTECODE=1;

EXTRA_DIST += $(PYTEST_FILES) tests/conftest.py tests/pytest.ini tests/support/rpc.py

include tests/kernels/local.mk
include tests/compiler/local.mk
include tests/server/local.mk
include tests/client/local.mk
include tests/language/local.mk
include tests/python/local.mk
include tests/system/local.mk

if HAVE_PYTEST
TESTS += $(PYTEST_FILES)
endif

# Automake counts programs, so show each runner's own count too. A missing runner is a failure.
check-local: check-TESTS
	@grep -HE '^=+ .* in [0-9.]+s.* =+$$|Synthesis:' $(TEST_LOGS) </dev/null || :
if !HAVE_CRITERION
	@echo 'The C suites did not run: configure found no Criterion.' >&2; false
endif
if !HAVE_PYTEST
	@echo 'The Python suites did not run: no Python imports $(TEST_PYTHON_MODULES).' >&2; false
endif
