# Under the prefix, not where systemd.pc points: systemd reads both /usr/lib and /usr/local/lib.
systemdsystemunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d

dist_systemdsystemunit_DATA = systemd/tensord.socket
systemdsystemunit_DATA = systemd/tensord.service
dist_sysusers_DATA = systemd/tensord.conf

systemd/tensord.service: systemd/tensord.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd
	$(AM_V_at)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/systemd/tensord.service.in >$@

CLEANFILES += systemd/tensord.service
EXTRA_DIST += systemd/tensord.service.in
