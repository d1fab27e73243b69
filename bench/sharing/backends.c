#include "bench/sharing/work.h"
#include "daemon/exec/engine.h"

#include <err.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PIPELINE_DEPTH = 4,
    /* About the sizes of a tiny run and of its reply. */
    ECHO_REQUEST_BYTES = 160,
    ECHO_REPLY_BYTES = 40,
};

static void allocate_tensors(struct work *work, void *(*allocate)(size_t size))
{
    for (size_t index = 0; index < work->input_count; index++)
        work->inputs[index].data = allocate(tensord_bytes(&work->inputs[index]));
    work->output.data = allocate(tensord_bytes(&work->output));
}

static tensord *daemon_connection;

static void *allocate_shared(size_t size)
{
    void *memory = tensord_alloc(daemon_connection, size);
    if (!memory)
        errx(EXIT_FAILURE, "%s", tensord_error(daemon_connection));
    return memory;
}

static void prepare_shared(struct work *work)
{
    daemon_connection = tensord_connect(NULL);
    if (!daemon_connection)
        err(EXIT_FAILURE, "cannot reach the daemon");
    allocate_tensors(work, allocate_shared);
}

static void run_shared(const struct work *work)
{
    if (tensord_run(daemon_connection, work->program, work->inputs, work->input_count,
                    &work->output, 1) != TENSORD_OK)
        errx(EXIT_FAILURE, "%s", tensord_error(daemon_connection));
}

const struct backend shared_backend = {"shared", prepare_shared, run_shared};

static void run_pipelined(const struct work *work)
{
    static tensord_job jobs[PIPELINE_DEPTH];
    static size_t submitted;
    do {
        if (tensord_submit(daemon_connection, work->program, work->inputs, work->input_count,
                           &work->output, 1, &jobs[submitted++ % PIPELINE_DEPTH]) != TENSORD_OK)
            errx(EXIT_FAILURE, "%s", tensord_error(daemon_connection));
    } while (submitted < PIPELINE_DEPTH);
    if (tensord_wait(daemon_connection, jobs[submitted % PIPELINE_DEPTH], -1) != TENSORD_OK)
        errx(EXIT_FAILURE, "%s", tensord_error(daemon_connection));
}

const struct backend pipelined_backend = {"pipelined", prepare_shared, run_pipelined};

static struct task *task;
static char *workspaces;

static void *allocate_private(size_t size)
{
    void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    return memory;
}

static struct argument argument_of(const tensord_tensor *tensor)
{
    struct td_shape shape = {.rank = tensor->rank};
    memcpy(shape.size, tensor->shape, sizeof shape.size);
    return (struct argument){
        .name = td_text_of(tensor->name),
        .kind = ARGUMENT_SHARED,
        .layout = td_layout_dense((enum td_dtype)tensor->dtype, &shape),
        .data = tensor->data,
        .memory.inode = (uintptr_t)tensor->data,
    };
}

static void prepare_private(struct work *work)
{
    allocate_tensors(work, allocate_private);
    struct argument inputs[MOST_INPUTS];
    for (size_t index = 0; index < work->input_count; index++)
        inputs[index] = argument_of(&work->inputs[index]);
    struct argument output = argument_of(&work->output);
    struct request request = {
        td_text_of(work->program), inputs, (int)work->input_count, &output, 1, false};

    struct td_error error;
    static struct engine *engine;
    engine = engine_new(NULL, &error);
    task = engine ? task_new(engine, &request, &error) : NULL;
    if (!task)
        errx(EXIT_FAILURE, "%s", error.message);
    task_bind(task, allocate_private((size_t)task_scratch_bytes(task)));
    workspaces = allocate_private((size_t)omp_get_max_threads() * ENGINE_WORKSPACE_BYTES);
}

static void run_private(const struct work *work)
{
    (void)work;
    for (int pass = 0; pass < task_pass_count(task); pass++) {
        uint32_t tiles = task_tile_count(task, pass);
#pragma omp parallel for schedule(static) if (tiles > 1)
        for (uint32_t tile = 0; tile < tiles; tile++) {
            task_run_tile(task, pass, tile,
                          workspaces + (size_t)omp_get_thread_num() * ENGINE_WORKSPACE_BYTES);
        }
    }
}

const struct backend private_backend = {"private", prepare_private, run_private};

static int echo_sockets[2];

static void prepare_echo(struct work *work)
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, echo_sockets) != 0)
        err(EXIT_FAILURE, "socketpair");
    if (fork() == 0) {
        char bytes[ECHO_REQUEST_BYTES];
        close(echo_sockets[0]);
        while (read(echo_sockets[1], bytes, sizeof bytes) > 0 &&
               write(echo_sockets[1], bytes, ECHO_REPLY_BYTES) > 0)
            continue;
        _exit(EXIT_SUCCESS);
    }
    allocate_tensors(work, allocate_private);
}

static void run_echo(const struct work *work)
{
    (void)work;
    char bytes[ECHO_REQUEST_BYTES] = {0};
    if (write(echo_sockets[0], bytes, sizeof bytes) < 0 ||
        read(echo_sockets[0], bytes, sizeof bytes) <= 0)
        err(EXIT_FAILURE, "echo");
}

const struct backend echo_backend = {"echo", prepare_echo, run_echo};
