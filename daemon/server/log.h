/* Lines on stderr. Each is escaped, so nothing that it quotes can forge another. */
#pragma once

#include <syslog.h>

/* `priority` is one of syslog's, such as LOG_INFO. The journal is told it. */
__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);

/* A warning that a client can cause at will. All but a few in each interval are only counted. */
__attribute__((format(printf, 1, 2))) void log_limited(const char *format, ...);
