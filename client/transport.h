/* The socket: connecting, sending requests, and handing replies to their jobs. */
#pragma once

#include "client/job.h"

enum {
    TD_RPC_REQUEST = 0,
    TD_RPC_REPLY = 1,
    TD_RECEIVE_BYTES = 32 * 1024,
};

tensord_status td_dial(tensord *td);

/* Closes the connection, if there is one, and fails the jobs in flight. */
void td_hang_up(tensord *td, const char *reason);

/* Sends td->request, reading replies whenever the daemon is not ready for more. */
tensord_status td_send(tensord *td, struct td_job *job);

/*
 * Reads once, waiting up to `timeout_ms` (-1: without limit), and finishes the jobs that were
 * answered. Returns whether any bytes came.
 */
bool td_receive(tensord *td, int timeout_ms);
