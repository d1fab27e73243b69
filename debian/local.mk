EXTRA_DIST += \
	debian/changelog \
	debian/clean \
	debian/control \
	debian/copyright \
	debian/libtensord-dev.install \
	debian/libtensord0.install \
	debian/not-installed \
	debian/python3-tensord.install \
	debian/rules \
	debian/source/format \
	debian/tensord.default \
	debian/tensord.docs \
	debian/tensord.install
