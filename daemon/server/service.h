/*
 * The daemon's life: it listens, keeps systemd informed, and drains on SIGTERM or SIGINT.
 *
 * Without systemd the notifications go nowhere, and nothing else differs.
 */
#pragma once

#include "daemon/server/options.h"

/* Serves until it is told to stop. False if it could not start. */
bool service_run(const struct options *options, struct td_error *error);
