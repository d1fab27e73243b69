libcompiler_la_SOURCES += \
	daemon/compiler/functions/layout.c daemon/compiler/functions/layout.h
