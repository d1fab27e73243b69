/* The selftest command: does this daemon, on this processor, give right answers, and how fast? */
#include "client/tensorctl/reference.h"
#include "client/tensorctl/rpc.h"
#include "client/tensorctl/work.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define SECONDS_FOR_EACH 0.05

struct verdict {
    /* Empty if the case passed. */
    char problem[512];
    double median_ns;
    double bytes;
};

static bool is_close(double got, double expected, enum td_dtype dtype, double tolerance)
{
    if (dtype != TD_F32)
        return fabs(got - expected) <= tolerance;
    float nearest = (float)expected;
    if (isnan(nearest))
        return isnan(got);
    /* ARMv7's vector unit flushes subnormal results to zero. */
    if (fpclassify(nearest) == FP_SUBNORMAL && got == 0)
        return true;
    if (tolerance == 0 || isinf(nearest) || expected == 0)
        return got == nearest && !signbit(got) == !signbit(nearest);
    double last_place = ldexp(FLT_EPSILON, ilogb(fmax(fabs(expected), FLT_MIN)));
    return fabs(got - expected) <= tolerance * last_place;
}

static double expected_element(const struct test_case *test, const struct samples *samples,
                               int64_t index)
{
    if (test->at_index)
        return test->at_index(samples, index);
    double a = array_element(sample_named(samples, test->inputs[0]), index);
    double b = test->inputs[1] ? array_element(sample_named(samples, test->inputs[1]), index) : 0;
    return test->elementwise(a, b);
}

static void compare(const struct test_case *test, const struct samples *samples,
                    const struct array *result, struct verdict *verdict)
{
    int64_t count = td_shape_elements(&result->layout.shape);
    if (count == 0)
        snprintf(verdict->problem, sizeof verdict->problem, "the result is empty");
    for (int64_t i = 0; i < count && !verdict->problem[0]; i++) {
        double got = array_element(result, i);
        double expected = expected_element(test, samples, i);
        if (!is_close(got, expected, result->layout.dtype, test->tolerance))
            snprintf(verdict->problem, sizeof verdict->problem,
                     "element %" PRId64 " is %.9g, not %.9g", i, got, expected);
    }
}

static struct verdict try_case(tensord *td, const struct test_case *test,
                               const struct samples *samples)
{
    struct work work = {.program = test->program};
    char names[2][2] = {{test->inputs[0]}, {test->inputs[1]}};
    for (; work.input_count < strlen(test->inputs); work.input_count++) {
        const char *name = names[work.input_count];
        work.inputs[work.input_count] = array_describe(sample_named(samples, name[0]), name);
    }

    struct verdict verdict = {0};
    tensord_status status = work_plan(&work, td);
    if (exit_code_for(status) == EXIT_REFUSED) {
        snprintf(verdict.problem, sizeof verdict.problem, "%s", tensord_error(td));
        return verdict;
    }
    require(td, status, NULL);
    work_allocate_outputs(&work, td);
    verdict.median_ns = work_time(&work, td, SECONDS_FOR_EACH).median;
    verdict.bytes = work_bytes(&work);
    compare(test, samples, &work.output_arrays[0], &verdict);
    tensord_free(td, work.outputs[0].data);
    return verdict;
}

static void print_verdict(const char *program, const struct verdict *verdict)
{
    if (verdict->problem[0])
        printf("FAIL  %-46s %s\n", program, verdict->problem);
    else
        printf("ok    %-46s %9s %7.2f GB/s\n", program, duration_text(verdict->median_ns).text,
               verdict->bytes / verdict->median_ns);
    fflush(stdout);
}

static json_t *verdict_to_json(const char *program, const struct verdict *verdict)
{
    bool passed = !verdict->problem[0];
    return json_pack("{s:s, s:b, s:s?, s:I, s:I}", "program", program, "ok", passed, "problem",
                     passed ? NULL : verdict->problem, "p50_ns", (json_int_t)verdict->median_ns,
                     "bytes", (json_int_t)verdict->bytes);
}

enum exit_code command_selftest(tensord *td, const struct arguments *arguments)
{
    json_t *report = rpc_ask(td, "hello");
    json_object_del(report, "limits");
    if (!arguments->json)
        printf("tensord %s, %s kernels, threads: %.0f\n", member_text(report, "version"),
               member_text(report, "isa"), member_number(report, "threads"));

    struct samples samples = {0};
    samples_init(&samples, td);
    json_t *cases = json_array();
    size_t failures = 0;
    for (size_t i = 0; i < test_case_count; i++) {
        struct verdict verdict = try_case(td, &test_cases[i], &samples);
        failures += verdict.problem[0] != '\0';
        json_array_append_new(cases, verdict_to_json(test_cases[i].program, &verdict));
        if (!arguments->json)
            print_verdict(test_cases[i].program, &verdict);
    }

    json_object_set_new(report, "ok", json_boolean(failures == 0));
    json_object_set_new(report, "cases", cases);
    if (arguments->json)
        print_json(json_incref(report));
    else
        printf("%zu of %zu passed\n", test_case_count - failures, test_case_count);
    json_decref(report);
    return failures ? EXIT_FAILED : EXIT_OK;
}
