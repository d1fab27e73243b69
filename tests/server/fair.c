/* The scheduler's arithmetic, on a simulated clock. */
#include "daemon/pool/fair.h"
#include "daemon/pool/clock.h"

#include <criterion/criterion.h>

enum {
    SLICE = 100 * MICROSECOND,
};

struct leaf {
    struct fair_node node;
    int64_t slice;
    int64_t received;
};

static struct fair_node root;

static void set_up(void)
{
    fair_init(&root, NULL, 1);
}

TestSuite(fair, .init = set_up);

static void start(struct leaf *leaf, struct fair_node *parent, double weight, int64_t slice)
{
    *leaf = (struct leaf){.slice = slice};
    fair_init(&leaf->node, parent, weight);
    fair_set_needs(&leaf->node, FAIR_TILES);
}

static void run_for(int64_t time)
{
    while (time > 0) {
        struct leaf *leaf = (struct leaf *)fair_choose(&root, FAIR_TILES);
        fair_charge(&leaf->node, leaf->slice);
        leaf->received += leaf->slice;
        time -= leaf->slice;
    }
}

static void expect_share(const struct leaf *leaf, double share_of_a_second)
{
    cr_expect_float_eq((double)leaf->received / SECOND, share_of_a_second, 0.01);
}

Test(fair, more_leaves_and_longer_slices_gain_nothing)
{
    struct fair_node users[2];
    struct leaf alone;
    struct leaf many[16];
    fair_init(&users[0], &root, 1);
    fair_init(&users[1], &root, 1);
    start(&alone, &users[0], 1, SLICE);
    for (int index = 0; index < 16; index++)
        start(&many[index], &users[1], 1, (index + 1) * SLICE);
    run_for(SECOND);
    expect_share(&alone, 0.5);
    for (int index = 0; index < 16; index++)
        expect_share(&many[index], 0.5 / 16);
}

Test(fair, shares_follow_weights)
{
    struct leaf light;
    struct leaf heavy;
    start(&light, &root, 1, SLICE);
    start(&heavy, &root, 9, SLICE);
    run_for(SECOND);
    expect_share(&light, 0.1);
    expect_share(&heavy, 0.9);
}

Test(fair, a_sleeper_goes_first_but_saves_nothing_up)
{
    struct leaf busy;
    struct leaf sleeper;
    start(&busy, &root, 1, SLICE);
    start(&sleeper, &root, 1, SLICE);
    fair_set_needs(&sleeper.node, 0);
    run_for(SECOND);
    fair_set_needs(&sleeper.node, FAIR_TILES);
    cr_expect_eq(fair_choose(&root, FAIR_TILES), &sleeper.node);
    run_for(SECOND);
    expect_share(&sleeper, 0.5);
}

Test(fair, starting_afresh_gains_nothing)
{
    struct leaf steady;
    struct leaf restless;
    start(&steady, &root, 1, SLICE);
    for (int life = 0; life < 500; life++) {
        start(&restless, &root, 1, SLICE);
        run_for(SECOND / 500);
        fair_set_needs(&restless.node, 0);
    }
    expect_share(&steady, 0.5);
}

Test(fair, a_debt_lasts_only_while_somebody_waits)
{
    struct leaf debtor;
    struct leaf other;
    start(&debtor, &root, 1, SLICE);
    start(&other, &root, 1, SLICE);
    fair_charge(&debtor.node, 2LL * SECOND);
    fair_set_needs(&debtor.node, 0);
    fair_set_needs(&debtor.node, FAIR_TILES);
    run_for(SECOND);
    expect_share(&debtor, 0);

    fair_set_needs(&debtor.node, 0);
    fair_set_needs(&other.node, 0);
    fair_set_needs(&debtor.node, FAIR_TILES);
    fair_set_needs(&other.node, FAIR_TILES);
    run_for(SECOND);
    expect_share(&debtor, 0.5);
}

Test(fair, a_worker_is_never_given_the_loops_work)
{
    struct leaf reader;
    start(&reader, &root, 1, SLICE);
    fair_set_needs(&reader.node, FAIR_LOOP);
    cr_expect_null(fair_choose(&root, FAIR_TILES));
    cr_expect_eq(fair_choose(&root, FAIR_LOOP | FAIR_TILES), &reader.node);
}
