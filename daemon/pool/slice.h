/* How the pool's threads ask the kernel to schedule them. */
#pragma once

/*
 * Asks for short time slices for the calling thread, at the same priority and the same share.
 *
 * A busy pool fills every core, and a client that wakes up has to wait for the end of a slice,
 * which by default is milliseconds away. Kernels before 6.12 ignore this.
 */
void request_short_slices(void);
