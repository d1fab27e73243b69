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

noinst_LTLIBRARIES += libexample.la
libexample_la_CPPFLAGS = $(APP_CPPFLAGS)
libexample_la_SOURCES = client/examples/example.c client/examples/example.h

noinst_PROGRAMS += client/examples/gamma
client_examples_gamma_CPPFLAGS = $(APP_CPPFLAGS)
client_examples_gamma_LDADD = libexample.la libtensord.la -lm

noinst_PROGRAMS += client/examples/maxpool
client_examples_maxpool_CPPFLAGS = $(APP_CPPFLAGS)
client_examples_maxpool_LDADD = libexample.la libtensord.la

noinst_PROGRAMS += client/examples/normalise
client_examples_normalise_CPPFLAGS = $(APP_CPPFLAGS)
client_examples_normalise_LDADD = libexample.la libtensord.la

noinst_PROGRAMS += client/examples/residual
client_examples_residual_CPPFLAGS = $(APP_CPPFLAGS)
client_examples_residual_LDADD = libexample.la libtensord.la

if BUILD_TENSORCTL
bin_PROGRAMS += tensorctl
dist_man1_MANS += client/tensorctl/tensorctl.1
tensorctl_CPPFLAGS = $(APP_CPPFLAGS) $(TENSORCTL_CFLAGS) $(MSGPACK_CFLAGS)
tensorctl_LDFLAGS = $(AM_LDFLAGS) -pthread
tensorctl_LDADD = libtensord.la libproto.la $(TENSORCTL_LIBS) $(MSGPACK_LIBS) -lm
tensorctl_SOURCES = \
	client/tensorctl/array.c client/tensorctl/array.h \
	client/tensorctl/call.c \
	client/tensorctl/command.h \
	client/tensorctl/file.c client/tensorctl/file.h \
	client/tensorctl/help.c client/tensorctl/help.h \
	client/tensorctl/image.c client/tensorctl/image.h \
	client/tensorctl/input.c client/tensorctl/input.h \
	client/tensorctl/jpeg.c client/tensorctl/jpeg.h \
	client/tensorctl/main.c \
	client/tensorctl/metrics.c \
	client/tensorctl/npy.c client/tensorctl/npy.h \
	client/tensorctl/print.c client/tensorctl/print.h \
	client/tensorctl/reference.c client/tensorctl/reference.h \
	client/tensorctl/report.c client/tensorctl/report.h \
	client/tensorctl/rpc.c client/tensorctl/rpc.h \
	client/tensorctl/run.c \
	client/tensorctl/selftest.c \
	client/tensorctl/status.c \
	client/tensorctl/work.c client/tensorctl/work.h
endif
