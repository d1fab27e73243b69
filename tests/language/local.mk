PYTEST_FILES += \
	tests/language/test_affine.py \
	tests/language/test_aliasing.py \
	tests/language/test_cases.py \
	tests/language/test_channels.py \
	tests/language/test_errors.py \
	tests/language/test_functions.py \
	tests/language/test_limits.py \
	tests/language/test_narrow_lanes.py \
	tests/language/test_plans.py \
	tests/language/test_random_programs.py \
	tests/language/test_shared_passes.py \
	tests/language/test_take.py \
	tests/language/test_text.py

EXTRA_DIST += \
	tests/language/__init__.py \
	tests/language/conftest.py \
	tests/language/generator.py \
	tests/language/harness.py \
	tests/language/productions.py \
	tests/language/reference/__init__.py \
	tests/language/reference/axes.py \
	tests/language/reference/elementwise.py \
	tests/language/reference/evaluator.py \
	tests/language/reference/images.py \
	tests/language/reference/values.py \
	tests/language/samples.py
