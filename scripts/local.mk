EXTRA_DIST += \
	scripts/compile_commands.py \
	scripts/cross \
	scripts/lint \
	scripts/sysroot
