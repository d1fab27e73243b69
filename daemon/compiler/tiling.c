/*
 * Starts from one tile that covers the result, and halves it until it is short and fits the cache.
 * Each time it halves the axis that leaves the whole pass cheapest. That one rule keeps rows long,
 * keeps a pixel's channels together, keeps windows' borders small and makes a transpose's tiles
 * square.
 */
#include "daemon/compiler/tiling.h"

#include "daemon/compiler/cost.h"

#include <math.h>

/* Half of the smallest L2 cache that a gateway is likely to have. */
static const double strip_bytes = 128 * 1024;
/* The margin covers alignment, and operators that round their rows up. */
static const double workspace_bytes = PLAN_WORKSPACE_BYTES * 0.85;

static bool is_comfortable(struct cost cost, const struct machine *machine)
{
    return cost.worst_work <= machine->tile_work && cost.strips <= strip_bytes &&
           cost.workspace <= workspace_bytes;
}

static bool is_bearable(struct cost cost, const struct machine *machine)
{
    /* Operators bound the work for one element by what suits a fast processor. */
    const double fast_tile_work = 4e6;
    return cost.worst_work <= machine->tile_work + fast_tile_work &&
           cost.workspace <= workspace_bytes;
}

static int64_t count_tiles(const struct td_shape *shape, const struct box *tile)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (shape->size[axis] + tile->count[axis] - 1) / tile->count[axis];
    return count;
}

/* Long axes are cut at whole blocks of vectors, so that only the last tile has a tail. */
static int64_t halve(int64_t count)
{
    int64_t unit = count >= 32768 ? 512 : 1;
    if (count >= 4096 && count < 32768)
        unit = 64;
    return ((count + 1) / 2 + unit - 1) / unit * unit;
}

struct candidate {
    struct box tile;
    struct cost cost;
    /* Of the whole pass. */
    double work;
};

static struct candidate assess(struct compiler *compiler, const struct pass *pass,
                               const struct box *tile)
{
    const struct td_shape *shape = &pass->node->shape;
    struct cost cost = cost_of_tile(compiler, pass, tile);
    /* With few tiles a short one leaves a thread idle, so it counts in full. */
    double tiles = (double)count_tiles(shape, tile);
    if (tiles > 8)
        tiles = (double)td_shape_elements(shape) / (double)box_elements(tile);
    return (struct candidate){*tile, cost, cost.average_work * tiles};
}

static struct candidate best_cut(struct compiler *compiler, const struct pass *pass,
                                 const struct candidate *larger)
{
    /* Far from the goal, longer steps keep planning quick; the last few settle the proportions. */
    bool is_far = larger->cost.worst_work > 256 * compiler->machine->tile_work;
    const struct box *tile = &larger->tile;
    struct candidate best = {.tile = *tile, .work = INFINITY};
    for (int axis = 0; axis < tile->rank; axis++) {
        if (tile->count[axis] == 1)
            continue;
        struct box smaller = *tile;
        for (int times = is_far ? 3 : 1; times > 0; times--)
            smaller.count[axis] = halve(smaller.count[axis]);
        struct candidate candidate = assess(compiler, pass, &smaller);
        /* A near tie goes to the outer axis: the model does not see all that short rows cost. */
        if (candidate.work < 0.995 * best.work)
            best = candidate;
    }
    return best;
}

bool tiling_choose(struct compiler *compiler, struct pass *pass)
{
    const struct machine *machine = compiler->machine;
    struct box whole = box_whole(&pass->node->shape);
    struct candidate chosen = assess(compiler, pass, &whole);
    while (!is_comfortable(chosen.cost, machine) && box_elements(&chosen.tile) > 1) {
        struct candidate smaller = best_cut(compiler, pass, &chosen);
        /* Where the border of a long window is most of the work, smaller tiles are hardly shorter.
         */
        if (smaller.work > 1.4 * chosen.work && is_bearable(chosen.cost, machine))
            break;
        chosen = smaller;
    }
    /* Half of a single tile this long is worth handing to a second thread. */
    if (box_elements(&chosen.tile) == box_elements(&whole) && box_elements(&whole) > 1 &&
        chosen.cost.average_work > machine->tile_work / 4) {
        struct candidate halved = best_cut(compiler, pass, &chosen);
        if (halved.work < 1.05 * chosen.work)
            chosen = halved;
    }
    pass->tile = chosen.tile;
    pass->tile_count = (uint32_t)count_tiles(&pass->node->shape, &chosen.tile);
    pass->tile_work = chosen.cost.worst_work;
    pass->memory_bytes = chosen.cost.memory_bytes * pass->tile_count;
    return is_bearable(chosen.cost, machine);
}
