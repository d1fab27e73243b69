lib_LTLIBRARIES += libtensord.la
include_HEADERS = client/tensord.h
pkgconfig_DATA = client/tensord.pc

libtensord_la_CFLAGS = $(AM_CFLAGS) $(MSGPACK_CFLAGS) -fvisibility=hidden
libtensord_la_LDFLAGS = -version-info 0:0:0 -no-undefined
libtensord_la_LIBADD = libproto.la $(MSGPACK_LIBS)
libtensord_la_SOURCES = \
	client/handle.c client/handle.h \
	client/job.c client/job.h \
	client/memory.c client/memory.h \
	client/message.c client/message.h \
	client/request.c \
	client/run.c \
	client/staging.c client/staging.h \
	client/tensor.c client/tensor.h \
	client/transport.c client/transport.h \
	client/view.c client/view.h

# For programs in this tree that include <tensord.h> as an app does.
APP_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/client
