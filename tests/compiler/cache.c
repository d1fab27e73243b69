/* When a plan may be used again, and when it must not be. */
#include "daemon/compiler/cache.h"

#include "tests/compiler/support.h"

#include <criterion/criterion.h>
#include <stdio.h>

static struct plan_cache *cache;

static void open_cache(void)
{
    cache = plan_cache_new(&test_machine);
}

static void close_cache(void)
{
    plan_cache_free(cache);
}

TestSuite(cache, .init = open_cache, .fini = close_cache);

static struct plan *get(const char *program, const char *shape, double k)
{
    static const struct aliasing none;
    struct argument inputs[] = {tensor_argument("x", TD_U8, shape), number_argument("k", &k)};
    struct request request = request_for(program, inputs, 2);
    const double *values;
    struct td_error error;
    struct plan *plan = plan_cache_get(cache, &request, &none, &values, &error);
    cr_assert(plan, "%s", error.message);
    return plan;
}

/* Holding the first plan keeps its address from being used for the second. */
static bool is_reused(struct plan *first, struct plan *second)
{
    bool same = first == second;
    plan_release(first);
    plan_release(second);
    return same;
}

static bool serves_both(const char *program, double first_k, double second_k)
{
    struct plan *first = get(program, "[9]", first_k);
    return is_reused(first, get(program, "[9]", second_k));
}

Test(cache, values_are_bound_on_each_run)
{
    cr_expect(serves_both("x * (k + 1)", 0.5, 7));
    cr_expect(serves_both("pow(x, k)", 2, 2.2));
    cr_expect(serves_both("x > k", 0, 255));
    cr_expect(serves_both("x > k", 1, 1.5));
    cr_expect(serves_both("pad(x, [[1, 1]], k)", 3, 114));
    cr_expect(serves_both("x[k // 2]", 4, 5));
}

Test(cache, facts_and_shapes_separate_plans)
{
    cr_expect_not(serves_both("x[k:]", 1, 2));
    cr_expect_not(serves_both("x > k", 255, 256));
    cr_expect_not(serves_both("x == k", 1, 1.5));
    struct plan *first = get("x * k", "[9]", 1);
    cr_expect_not(is_reused(first, get("x * k", "[1, 9]", 1)));
}

Test(cache, holds_a_bounded_number_of_plans)
{
    struct plan *first = get("x * k", "[9]", 1);
    for (int i = 0; i < 1000; i++) {
        char program[32];
        snprintf(program, sizeof program, "x * %d", i);
        plan_release(get(program, "[9]", 1));
    }
    cr_expect_not(is_reused(first, get("x * k", "[9]", 1)));
}

Test(cache, a_moving_crop_leaves_other_plans_alone)
{
    struct plan *first = get("x * k", "[9]", 1);
    for (int i = 0; i < 1000; i++)
        plan_release(get("x[k:]", "[2000]", i));
    cr_expect(is_reused(first, get("x * k", "[9]", 1)));
}
