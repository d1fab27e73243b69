/*
 * libtensord: runs tensor programs on the tensord daemon.
 *
 *     tensord *td = tensord_connect(NULL);
 *     float *frame = tensord_alloc(td, 3 * 224 * 224 * sizeof *frame);
 *     float gain[3] = {0.5f, 1.0f, 2.0f};
 *
 *     tensord_tensor in[] = {TENSORD_F32("x", frame, 3, 224, 224),
 *                            TENSORD_F32("g", gain, 3, 1, 1)};
 *     tensord_tensor out[] = {TENSORD_F32("y", frame, 3, 224, 224)};
 *     if (tensord_run(td, "y = relu(x * g)", in, 2, out, 1) != TENSORD_OK)
 *         fprintf(stderr, "%s\n", tensord_error(td));
 *     tensord_close(td);
 *
 * The library starts no threads, raises no signals, and never prints or exits. A signal does not
 * interrupt its calls. Given a NULL handle, a call fails or does nothing.
 *
 * Threads: a handle serves one thread at a time. Handles share nothing, so use one a thread, or a
 * lock. Any thread may read and write the memory that a handle returned.
 *
 * fork(): the child may only tensord_close() a handle that it inherits, which leaves the parent's
 * connection as it is, and may make its own. Every descriptor closes on exec.
 *
 * Restarts: when the daemon goes away, requests in flight fail with TENSORD_DISCONNECTED and are
 * never sent twice. The next call connects again; shared memory keeps its address and contents.
 */
#ifndef TENSORD_H
#define TENSORD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Handles and errors ---- */

typedef struct tensord tensord;

typedef enum tensord_status {
    TENSORD_OK,
    /* The protocol's errors. The request changed no memory. */
    TENSORD_BAD_REQUEST,
    TENSORD_UNKNOWN_METHOD,
    TENSORD_BAD_PROGRAM,
    TENSORD_BAD_TYPE,
    TENSORD_BAD_SHAPE,
    TENSORD_BAD_BUFFER,
    TENSORD_OVERLAP,
    TENSORD_LIMIT,
    TENSORD_DENIED,
    /* The run was stopped. Its outputs in shared memory may be partly written. */
    TENSORD_TIMEOUT,
    TENSORD_CANCELLED,
    TENSORD_SHUTTING_DOWN,
    /* The daemon cannot be reached, or went away before it answered. */
    TENSORD_DISCONNECTED = 100,
    /* This process is out of memory or descriptors. */
    TENSORD_SYSTEM_ERROR,
    /* From tensord_wait() only: the job has not finished yet. */
    TENSORD_PENDING
} tensord_status;

/*
 * Connects to the socket at `path`; NULL means $TENSORD_SOCKET, or else /run/tensord/tensord.sock.
 * Returns a handle for tensord_close(), or NULL with errno set.
 */
tensord *tensord_connect(const char *path);

/*
 * tensord_connect() in two steps, for an app that may start before the daemon or that wants a
 * message when it cannot connect. tensord_new() fails only for lack of memory. tensord_open() is
 * optional: any call that needs the daemon connects.
 */
tensord *tensord_new(const char *path);
tensord_status tensord_open(tensord *td);

/* Frees the handle and all its shared memory. Unfinished jobs are abandoned. */
void tensord_close(tensord *td);

/* The latest failure on this handle. The handle owns the text, and the next failure replaces it. */
const char *tensord_error(const tensord *td);
tensord_status tensord_error_status(const tensord *td);

/* Such as "bad_shape". */
const char *tensord_status_name(tensord_status status);

typedef enum tensord_priority {
    TENSORD_PRIORITY_LOW = -1,
    TENSORD_PRIORITY_NORMAL,
    TENSORD_PRIORITY_HIGH
} tensord_priority;

/* The name in `tensorctl top` and the daemon's log: 64 bytes at most, by default the program's. */
tensord_status tensord_set_name(tensord *td, const char *name);
tensord_status tensord_set_priority(tensord *td, tensord_priority priority);

/* Each later run fails with TENSORD_TIMEOUT if the daemon has had it this long. 0 is no limit. */
void tensord_set_timeout(tensord *td, uint32_t milliseconds);

/* ---- Shared memory ---- */

/*
 * Zeroed, page-aligned memory that the daemon works on in place, or NULL on failure. Each call
 * takes a descriptor and a round trip: allocate once and reuse. Many tensors may lie in one block.
 */
void *tensord_alloc(tensord *td, size_t size);

/*
 * Shares a memfd that is sealed with F_SEAL_SHRINK, and returns a new mapping of all of it, or NULL
 * on failure. Tensors that point into that mapping are not copied. It is read-only if `memfd` is.
 * The caller keeps `memfd`, and may close it.
 */
void *tensord_adopt(tensord *td, int memfd);

/*
 * Releases what tensord_alloc() or tensord_adopt() returned, and ignores any other pointer. Jobs
 * already submitted still run.
 */
void tensord_free(tensord *td, void *memory);

/* ---- Tensors ---- */

enum {
    TENSORD_MAX_RANK = 6
};

typedef enum tensord_dtype {
    TENSORD_DTYPE_F32,
    TENSORD_DTYPE_I32,
    TENSORD_DTYPE_I16,
    TENSORD_DTYPE_U16,
    TENSORD_DTYPE_I8,
    TENSORD_DTYPE_U8,
    /* Inputs only: doubles that the program reads as a bare number or list, with no dtype. */
    TENSORD_DTYPE_BARE = 100
} tensord_dtype;

/* Describes memory, and owns none. A call copies the description, with its name and strides. */
typedef struct tensord_tensor {
    const char *name;
    /* Element [0, 0, ...]. In shared memory it is used in place; anywhere else it is copied. */
    void *data;
    tensord_dtype dtype;
    int rank;
    int64_t shape[TENSORD_MAX_RANK];
    /* `rank` steps in elements, which may be negative and in an input 0; NULL for row-major. */
    const int64_t *strides;
    /* The value of a bare input of rank 0 whose `data` is NULL. */
    double number;
} tensord_tensor;

/* TENSORD_F32(name, data, sizes...): a row-major tensor, with no size for rank 0. */
#define TENSORD_F32(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_F32, float, __VA_ARGS__)
#define TENSORD_I32(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_I32, int32_t, __VA_ARGS__)
#define TENSORD_I16(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_I16, int16_t, __VA_ARGS__)
#define TENSORD_U16(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_U16, uint16_t, __VA_ARGS__)
#define TENSORD_I8(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_I8, int8_t, __VA_ARGS__)
#define TENSORD_U8(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_U8, uint8_t, __VA_ARGS__)

/* Bare inputs, which may also be indices and sizes: a number, and a nested list of doubles. */
#define TENSORD_NUMBER(name, value) tensord_number(name, value)
#define TENSORD_LIST(name, ...) TENSORD_TYPED_(name, TENSORD_DTYPE_BARE, double, __VA_ARGS__)

/* An output for tensord_plan() to describe. */
#define TENSORD_OUTPUT(name) TENSORD_F32(name, TENSORD_NULL_(float))

/* As the macros, for a dtype or rank that is known only at run time. */
tensord_tensor tensord_describe(const char *name, tensord_dtype dtype, const void *data, int rank,
                                const int64_t *shape);
tensord_tensor tensord_number(const char *name, double value);

/* `tensor` with its `strides` set, for use in an initialiser. */
tensord_tensor tensord_strided(tensord_tensor tensor, const int64_t *strides);

/* The size of the elements, without gaps. SIZE_MAX if the description is not valid. */
size_t tensord_bytes(const tensord_tensor *tensor);

/* ---- Running programs ---- */

/*
 * Runs `program`, and returns when the outputs are written. Each output names a value that the
 * program assigns, and has its dtype and shape. To work in place, name the same memory in both.
 */
tensord_status tensord_run(tensord *td, const char *program, const tensord_tensor *inputs,
                           size_t input_count, const tensord_tensor *outputs, size_t output_count);

/*
 * Checks `program`, runs nothing, and sets the dtype, rank and shape of each output. Only bare
 * inputs need data. A single output whose name is NULL stands for the last statement, and gets its
 * name. That name and tensord_passes(), which has a line for each pass over memory, belong to the
 * handle until the next tensord_plan().
 */
tensord_status tensord_plan(tensord *td, const char *program, const tensord_tensor *inputs,
                            size_t input_count, tensord_tensor *outputs, size_t output_count);
const char *tensord_passes(const tensord *td);

/* The time that the daemon reported for the latest run to return TENSORD_OK. */
uint64_t tensord_queue_ns(const tensord *td);
uint64_t tensord_compute_ns(const tensord *td);

/* ---- Running without waiting ---- */

/* Names a submitted run, until tensord_wait() returns its result. Never 0. */
typedef uint64_t tensord_job;

/*
 * Sends a run and sets `*job`. A handle's runs take effect in the order submitted. Until the job is
 * waited for, leave its outputs and its inputs in shared memory alone; other inputs are copied now.
 * This blocks only while the daemon's queue is full, while memory is first shared with the daemon,
 * or while an earlier job has yet to write an input that must be copied.
 */
tensord_status tensord_submit(tensord *td, const char *program, const tensord_tensor *inputs,
                              size_t input_count, const tensord_tensor *outputs,
                              size_t output_count, tensord_job *job);

/*
 * Returns the job's result and forgets the job, or TENSORD_PENDING after `timeout_ms`; -1 waits for
 * as long as it takes. Every job must be waited for, in any order.
 */
tensord_status tensord_wait(tensord *td, tensord_job job, int timeout_ms);

/* Asks the daemon to stop a job. tensord_wait() then says whether it was stopped in time. */
tensord_status tensord_cancel(tensord *td, tensord_job job);

/* The oldest finished job that has not been waited for, or 0. Never blocks. */
tensord_job tensord_finished(tensord *td);

/*
 * A descriptor for the app's event loop, or -1 on failure. When it is readable, wait for each job
 * that tensord_finished() returns, until that is 0. It stays the same when the daemon restarts. The
 * handle owns it: only poll it.
 */
int tensord_fd(tensord *td);

/* ---- Any other request ---- */

/*
 * Calls `method` with `params`, one MessagePack array; NULL is an empty one. Sets `*result` to the
 * result in MessagePack, which belongs to the handle until the next tensord_call().
 */
tensord_status tensord_call(tensord *td, const char *method, const void *params, size_t params_size,
                            const void **result, size_t *result_size);

/* ---- The macros' workings ---- */

/* The sizes end at the first TENSORD_END_. A seventh makes a tensor that every call refuses. */
tensord_tensor tensord_describe_sizes(const char *name, tensord_dtype dtype, const void *data,
                                      int64_t a, int64_t b, int64_t c, int64_t d, int64_t e,
                                      int64_t f, int64_t too_many);

#ifdef __cplusplus
#define TENSORD_NULL_(type) static_cast<const type *>(nullptr)
#else
#define TENSORD_NULL_(type) ((const type *)0)
#endif

#define TENSORD_END_ INT64_MIN
#define TENSORD_TYPED_(name, dtype, type, ...)                                                \
    TENSORD_PADDED_(name, dtype, type, __VA_ARGS__, TENSORD_END_, TENSORD_END_, TENSORD_END_, \
                    TENSORD_END_, TENSORD_END_, TENSORD_END_, TENSORD_END_, TENSORD_END_)
/* The conditional makes the compiler check that `data` points to `type`, or to void. */
#define TENSORD_PADDED_(name, dtype, type, data, a, b, c, d, e, f, g, ...) \
    tensord_describe_sizes(name, dtype, 1 ? (data) : TENSORD_NULL_(type), a, b, c, d, e, f, g)

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
