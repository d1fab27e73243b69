#include "client/tensorctl/work.h"

#include "client/tensorctl/file.h"

#include <stdlib.h>
#include <time.h>

enum {
    MAX_PROGRAM_FILE_BYTES = 1024 * 1024,
    MAX_TIMED_RUNS = 1 << 22,
};

static void read_program(struct work *work, const char *path)
{
    FILE *file = input_file_open(path);
    size_t size;
    char *text = input_file_read_all(file, path, MAX_PROGRAM_FILE_BYTES, &size);
    input_file_close(file);
    if (strlen(text) < size)
        fail(EXIT_FILE, "%s has NUL bytes, as UTF-16 does: save it as UTF-8", path);
    work->program_file_contents = text;
    work->program = after_byte_order_mark(text);
}

void work_load(struct work *work, tensord *td, const struct arguments *arguments,
               enum placeholder placeholder)
{
    int next = 0;
    if (arguments->program_file)
        read_program(work, arguments->program_file);
    else if (arguments->word_count > 0)
        work->program = arguments->words[next++];
    else
        fail(EXIT_USAGE, "there is no program: give one, or --file");
    if (arguments->word_count - next > TD_MAX_INPUTS)
        fail(EXIT_USAGE, "there can be at most %d inputs", TD_MAX_INPUTS);

    for (; next < arguments->word_count; next++) {
        char *name = arguments->words[next];
        char *equals = strchr(name, '=');
        if (!equals || equals == name || !equals[1])
            fail(EXIT_USAGE, "\"%s\" is not NAME=VALUE; put quotes around a program or a list",
                 name);
        *equals = '\0';
        struct array *array = &work->input_arrays[work->input_count];
        *array = input_load(td, name, equals + 1, placeholder);
        work->inputs[work->input_count++] = array_describe(array, name);
    }
}

void work_destroy(struct work *work)
{
    for (size_t i = 0; i < work->input_count; i++) {
        if (work->input_arrays[i].is_bare)
            free(work->input_arrays[i].data);
    }
    free(work->program_file_contents);
}

tensord_status work_plan(struct work *work, tensord *td)
{
    if (work->output_count == 0)
        work->outputs[work->output_count++] = TENSORD_OUTPUT(NULL);
    tensord_status status = tensord_plan(td, work->program, work->inputs, work->input_count,
                                         work->outputs, work->output_count);
    for (size_t i = 0; i < work->output_count && status == TENSORD_OK; i++) {
        const tensord_tensor *output = &work->outputs[i];
        struct td_shape shape = {.rank = output->rank};
        memcpy(shape.size, output->shape, sizeof shape.size);
        work->output_arrays[i] =
            array_new(NULL, (enum td_dtype)output->dtype, &shape, output->name);
    }
    return status;
}

void work_allocate_outputs(struct work *work, tensord *td)
{
    for (size_t i = 0; i < work->output_count; i++) {
        work->outputs[i].data = shared_memory(td, tensord_bytes(&work->outputs[i]));
        work->output_arrays[i].data = work->outputs[i].data;
    }
}

tensord_status work_run(const struct work *work, tensord *td)
{
    return tensord_run(td, work->program, work->inputs, work->input_count, work->outputs,
                       work->output_count);
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_floats(const void *a, const void *b)
{
    float left = *(const float *)a;
    float right = *(const float *)b;
    return (left > right) - (left < right);
}

struct timing work_time(const struct work *work, tensord *td, double seconds)
{
    float *wall = allocated(malloc(MAX_TIMED_RUNS * sizeof *wall));
    float *compute = allocated(malloc(MAX_TIMED_RUNS * sizeof *compute));
    require(td, work_run(work, td), work->program);

    size_t runs = 0;
    double now = now_ns();
    double deadline = now + seconds * 1e9;
    do {
        double start = now;
        require(td, work_run(work, td), work->program);
        now = now_ns();
        wall[runs] = (float)(now - start);
        compute[runs++] = (float)tensord_compute_ns(td);
    } while (now < deadline && runs < MAX_TIMED_RUNS);

    qsort(wall, runs, sizeof *wall, compare_floats);
    qsort(compute, runs, sizeof *compute, compare_floats);
    struct timing timing = {runs, wall[0], wall[runs / 2], wall[runs * 99 / 100],
                            compute[runs / 2]};
    free(wall);
    free(compute);
    return timing;
}

double work_bytes(const struct work *work)
{
    double bytes = 0;
    for (size_t i = 0; i < work->input_count; i++) {
        if (work->inputs[i].dtype != TENSORD_DTYPE_BARE)
            bytes += (double)tensord_bytes(&work->inputs[i]);
    }
    for (size_t i = 0; i < work->output_count; i++)
        bytes += (double)tensord_bytes(&work->outputs[i]);
    return bytes;
}
