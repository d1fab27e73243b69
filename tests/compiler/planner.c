/* What is fused, what is stored, and how work is cut into tiles. */
#include "daemon/compiler/map_program.h"
#include "tests/compiler/support.h"

#include <criterion/criterion.h>

struct summary {
    int passes;
    uint64_t scratch_bytes;
    int lane_size;
    struct box tile;
    uint32_t tile_count;
    bool is_carried;
};

/* The output is `z`, in shared memory: the memory of `x` if `aliasing` says so. */
static struct summary summarise(const char *program, struct argument z, struct aliasing aliasing)
{
    struct argument inputs[] = {
        tensor_argument("x", TD_F32, "[1024, 1024]"),
        tensor_argument("g", TD_F32, "[1024]"),
        tensor_argument("a", TD_U8, "[1024, 1024]"),
        tensor_argument("b", TD_U8, "[1024, 1024]"),
    };
    struct request request = {td_text_of(program), inputs, 4, &z, 1, false};
    struct td_error error;
    struct plan *plan = plan_compile(&request, &aliasing, &test_machine, &error);
    cr_assert(plan, "%s: %s", program, error.message);
    const struct pass *last = &plan->passes[plan->pass_count - 1];
    struct summary summary = {
        plan->pass_count, plan->scratch_bytes, last->map ? last->map->lane_size : 0,
        last->tile,       last->tile_count,    last->is_carried};
    plan_release(plan);
    return summary;
}

static struct summary apart(const char *program, enum td_dtype dtype)
{
    return summarise(program, tensor_argument("z", dtype, "[1024, 1024]"), (struct aliasing){0});
}

static struct summary in_place(const char *program)
{
    return summarise(program, tensor_argument("z", TD_F32, "[1024, 1024]"),
                     (struct aliasing){{1}, {1}});
}

Test(planner, elementwise_work_views_and_joins_are_one_pass)
{
    static const char *const programs[] = {
        "t = exp(x) + g; z = t * t - relu(t)",
        "s = sqrt(g + 1); z = x / s + exp(s)[:, None]",
        "z = transpose(x * 2)[::-1] + a",
        "z = pad(exp(x[2:, ::2]), [[1, 1], [0, 512]]) - 1",
        "z = reshape(reshape(exp(x), [-1]) + 1, [1024, 1024])",
    };
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        struct summary summary = apart(programs[i], TD_F32);
        cr_expect(summary.passes == 1 && summary.scratch_bytes == 0, "%s", programs[i]);
    }
}

Test(planner, dear_work_with_two_users_is_stored_and_scratch_is_reused)
{
    const uint64_t plane = 1024 * 1024 * sizeof(float);
    struct summary once = apart("t = exp(x); z = t + t[::-1]", TD_F32);
    cr_expect(once.passes == 2 && once.scratch_bytes == plane);
    struct summary chain = apart("t = exp(x); t = exp(t + t[::-1]); t = exp(t + t[::-1]);"
                                 "t = exp(t + t[::-1]); z = t + t[::-1]",
                                 TD_F32);
    cr_expect(chain.passes == 5 && chain.scratch_bytes == 2 * plane);
}

Test(planner, work_in_place_goes_through_scratch_only_if_it_must)
{
    cr_expect_eq(in_place("z = 0.9 * x + x * g").scratch_bytes, 0);
    cr_expect_eq(in_place("z = x[::-1]").passes, 2);
    cr_expect_eq(in_place("z = x - x[0]").passes, 2);
}

Test(planner, small_integers_stay_in_narrow_lanes)
{
    cr_expect_eq(apart("z = where(a > b, a, 7)", TD_U8).lane_size, 1);
    cr_expect_eq(apart("z = abs(a - b) > 25", TD_U8).lane_size, 1);
    cr_expect_eq(apart("z = u8(u8(a + b) - 7)", TD_U8).lane_size, 1);
    cr_expect_eq(apart("z = a - b > 25", TD_U8).lane_size, 2);
    cr_expect_eq(apart("z = a * b > 40000", TD_U8).lane_size, 2);
    cr_expect_eq(apart("z = u8(a * 128 - b)", TD_U8).lane_size, 2);
    cr_expect_eq(apart("z = u8(a * 129 - b)", TD_U8).lane_size, 4);
    cr_expect_eq(apart("z = u8(a * 0.5)", TD_U8).lane_size, 4);
}

Test(planner, a_view_does_not_split_an_expression)
{
    cr_expect_eq(apart("z = u8(transpose(a - b) + 1)", TD_U8).lane_size, 2);
}

Test(planner, only_a_short_pass_runs_in_the_tile_before_it)
{
    struct argument row = tensor_argument("z", TD_F32, "[1024]");
    cr_expect(
        summarise("m = mean(g); z = g - mean(g - m) * m", row, (struct aliasing){0}).is_carried);
    cr_expect_not(apart("z = x - mean(g)", TD_F32).is_carried);
}

Test(planner, tiles_follow_the_work_and_the_memory)
{
    struct summary cheap = apart("z = x + 1", TD_F32);
    cr_expect_eq(cheap.tile.count[1], 1024, "rows stay whole");
    cr_expect_gt(apart("z = pow(x, g)", TD_F32).tile_count, 2 * cheap.tile_count);
    struct box turned = apart("z = transpose(x)", TD_F32).tile;
    cr_expect(turned.count[0] >= 64 && turned.count[1] >= 64, "a transpose has square tiles");
}
