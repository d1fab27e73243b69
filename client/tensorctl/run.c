/* The commands that take a program: run, plan and bench. */
#include "client/tensorctl/file.h"
#include "client/tensorctl/image.h"
#include "client/tensorctl/npy.h"
#include "client/tensorctl/print.h"
#include "client/tensorctl/rpc.h"
#include "client/tensorctl/work.h"

#include <limits.h>
#include <strings.h>

enum format {
    FORMAT_PRINTED,
    FORMAT_NPY,
    FORMAT_PNG,
    FORMAT_RAW,
};

struct destination {
    enum format format;
    const char *path;
    FILE *file;
    /* Its place among the work's outputs. One value may go to several destinations. */
    size_t output;
};

struct destinations {
    struct destination list[TD_MAX_OUTPUTS];
    int count;
};

/* An unknown ending is refused, because raw bytes in a file named .jpg would help nobody. */
static enum format format_of(char *path)
{
    static const struct {
        const char *ending;
        enum format format;
    } endings[] = {
        {".npy", FORMAT_NPY}, {".png", FORMAT_PNG}, {".raw", FORMAT_RAW}, {".bin", FORMAT_RAW},
        {":npy", FORMAT_NPY}, {":png", FORMAT_PNG}, {":raw", FORMAT_RAW},
    };
    if (strcmp(path, "-") == 0)
        return FORMAT_RAW;
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        size_t ending_length = strlen(endings[i].ending);
        char *ending = length > ending_length ? path + length - ending_length : NULL;
        if (ending && strcasecmp(ending, endings[i].ending) == 0) {
            if (*ending == ':')
                *ending = '\0';
            return endings[i].format;
        }
    }
    fail(EXIT_USAGE, "cannot tell a format from \"%s\": end it in .npy, .png, .raw or :raw", path);
}

static size_t add_output(struct work *work, const char *name)
{
    for (size_t i = 0; i < work->output_count; i++) {
        const char *other = work->outputs[i].name;
        if (!name != !other)
            fail(EXIT_USAGE, "with several outputs, write each as NAME or NAME=FILE");
        if (!name || strcmp(name, other) == 0)
            return i;
    }
    work->outputs[work->output_count] = TENSORD_OUTPUT(name);
    return work->output_count++;
}

/* NAME, NAME=FILE or FILE. */
static struct destination parse_destination(struct work *work, char *text)
{
    char *after_name = text + strcspn(text, "=./:-");
    if (*after_name == '\0')
        return (struct destination){.output = add_output(work, text)};
    const char *name = NULL;
    if (*after_name == '=') {
        *after_name = '\0';
        name = text;
        text = after_name + 1;
    }
    return (struct destination){format_of(text), text, NULL, add_output(work, name)};
}

static void prepare(struct work *work, struct destinations *destinations, tensord *td,
                    const struct arguments *arguments, enum placeholder placeholder)
{
    destinations->count = arguments->output_count ? arguments->output_count : 1;
    for (int i = 0; i < arguments->output_count; i++) {
        destinations->list[i] = parse_destination(work, arguments->outputs[i]);
        if (destinations->list[i].path && placeholder != PLACEHOLDER_REFUSED)
            fail(EXIT_USAGE, "only run writes files: here, --output takes a name");
    }
    work_load(work, td, arguments, placeholder);
    require(td, work_plan(work, td), work->program);
}

static void write_file(const struct destination *destination, const struct array *array)
{
    if (destination->format == FORMAT_NPY)
        npy_write(destination->file, array);
    else if (destination->format == FORMAT_PNG)
        image_write_png(destination->file, array);
    else
        fwrite(array->data, 1, (size_t)td_layout_bytes(&array->layout), destination->file);
}

static void print_results(const struct work *work, const struct destinations *destinations)
{
    for (int i = 0; i < destinations->count; i++) {
        const struct destination *destination = &destinations->list[i];
        const struct array *array = &work->output_arrays[destination->output];
        if (destination->format != FORMAT_PRINTED)
            continue;
        if (destinations->count > 1)
            printf("%s =%c", work->outputs[destination->output].name,
                   array->layout.shape.rank ? '\n' : ' ');
        print_array(array);
    }
}

static json_t *outputs_to_json(const struct work *work, const struct destinations *destinations)
{
    json_t *outputs = json_object();
    for (int i = 0; i < destinations->count; i++) {
        const struct destination *destination = &destinations->list[i];
        struct array array = work->output_arrays[destination->output];
        if (destination->path)
            array.data = NULL;
        json_t *output = array_to_json(&array);
        if (destination->path)
            json_object_set_new(output, "file",
                                text_to_json(destination->path, strlen(destination->path)));
        json_t *named = json_pack("{s:o}", work->outputs[destination->output].name, output);
        json_object_update_recursive(outputs, named);
        json_decref(named);
    }
    return outputs;
}

/* Before the run, so that a wrong destination costs no time. */
static void open_files(const struct work *work, struct destinations *destinations, bool json)
{
    int on_stdout = json;
    for (int i = 0; i < destinations->count; i++) {
        struct destination *destination = &destinations->list[i];
        if (destination->format == FORMAT_PNG)
            image_check_writable(&work->output_arrays[destination->output].layout,
                                 work->outputs[destination->output].name);
        if (destination->path)
            destination->file = output_file_open(destination->path);
        on_stdout += destination->file == stdout || !destination->path;
    }
    for (int i = 0; i < destinations->count; i++) {
        if (destinations->list[i].file == stdout && on_stdout > 1)
            fail(EXIT_USAGE, "a file on standard output cannot share it with anything else");
    }
}

enum exit_code command_run(tensord *td, const struct arguments *arguments)
{
    struct work work = {0};
    struct destinations destinations = {0};
    prepare(&work, &destinations, td, arguments, PLACEHOLDER_REFUSED);
    open_files(&work, &destinations, arguments->json);
    work_allocate_outputs(&work, td);
    require(td, work_run(&work, td), work.program);

    for (int i = 0; i < destinations.count; i++) {
        if (destinations.list[i].file)
            write_file(&destinations.list[i], &work.output_arrays[destinations.list[i].output]);
    }
    if (arguments->json)
        print_json(json_pack("{s:o, s:I, s:I}", "outputs", outputs_to_json(&work, &destinations),
                             "queue_ns", (json_int_t)tensord_queue_ns(td), "compute_ns",
                             (json_int_t)tensord_compute_ns(td)));
    else
        print_results(&work, &destinations);
    work_destroy(&work);
    return EXIT_OK;
}

static void print_layout(const char *role, const char *name, const struct array *array)
{
    printf("%-7s %s: %s %s\n", role, name,
           array->is_bare ? "bare" : td_dtype_name(array->layout.dtype),
           td_shape_format(&array->layout.shape).text);
}

enum exit_code command_plan(tensord *td, const struct arguments *arguments)
{
    struct work work = {0};
    struct destinations destinations = {0};
    prepare(&work, &destinations, td, arguments, PLACEHOLDER_EMPTY);
    json_t *passes = json_array();
    for (const char *line = tensord_passes(td); *line; line = strchr(line, '\n') + 1)
        json_array_append_new(passes, text_to_json(line, strcspn(line, "\n")));

    if (arguments->json) {
        print_json(json_pack("{s:o, s:O}", "outputs", outputs_to_json(&work, &destinations),
                             "passes", passes));
    } else {
        for (size_t i = 0; i < work.input_count; i++)
            print_layout("input", work.inputs[i].name, &work.input_arrays[i]);
        for (size_t i = 0; i < work.output_count; i++)
            print_layout("output", work.outputs[i].name, &work.output_arrays[i]);
        for (size_t i = 0; i < json_array_size(passes); i++) {
            printf("pass %-2zu ", i + 1);
            put_visible(stdout, json_string_value(json_array_get(passes, i)), INT_MAX);
            putchar('\n');
        }
    }
    json_decref(passes);
    work_destroy(&work);
    return EXIT_OK;
}

enum exit_code command_bench(tensord *td, const struct arguments *arguments)
{
    struct work work = {0};
    prepare(&work, &(struct destinations){0}, td, arguments, PLACEHOLDER_RANDOM);
    work_allocate_outputs(&work, td);
    struct timing timing = work_time(&work, td, arguments->seconds > 0 ? arguments->seconds : 1);
    double bytes = work_bytes(&work);
    if (arguments->json) {
        print_json(json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "runs", (json_int_t)timing.runs,
                             "min_ns", (json_int_t)timing.fastest, "p50_ns",
                             (json_int_t)timing.median, "p99_ns", (json_int_t)timing.p99,
                             "compute_p50_ns", (json_int_t)timing.median_compute, "bytes",
                             (json_int_t)bytes));
    } else {
        printf("runs        %zu\n", timing.runs);
        printf("round trip  %s median, %s fastest, %s p99\n", duration_text(timing.median).text,
               duration_text(timing.fastest).text, duration_text(timing.p99).text);
        printf("compute     %s median\n", duration_text(timing.median_compute).text);
        printf("tensors     %s, at %.2f GB/s\n", bytes_text(bytes).text, bytes / timing.median);
    }
    work_destroy(&work);
    return EXIT_OK;
}
