EXTRA_DIST += \
	scripts/build-debs \
	scripts/common.sh \
	scripts/compile_commands.py \
	scripts/cross \
	scripts/install-packages \
	scripts/lint \
	scripts/sysroot
