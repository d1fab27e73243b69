/*
 * Starts from one tile that covers the result, and halves it until it is short and fits the cache.
 * Each time it halves the axis that leaves the whole pass cheapest. That one rule keeps rows long,
 * keeps a pixel's channels together, keeps windows' borders small and makes a transpose's tiles
 * square.
 */
#include "daemon/compiler/tiling.h"

#include "daemon/compiler/cost.h"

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
    int64_t unit = count >= 8192 ? 512 : 1;
    if (count >= 1024 && count < 8192)
        unit = 64;
    return ((count + 1) / 2 + unit - 1) / unit * unit;
}

bool tiling_choose(struct compiler *compiler, struct pass *pass)
{
    const struct td_shape *shape = &pass->node->shape;
    struct box tile = box_whole(shape);
    struct cost cost = cost_of_tile(compiler, pass, &tile);
    while (!is_comfortable(cost, compiler->machine) && box_elements(&tile) > 1) {
        const struct box larger = tile;
        double cheapest = 0;
        for (int axis = 0; axis < larger.rank; axis++) {
            if (larger.count[axis] == 1)
                continue;
            struct box half = larger;
            half.count[axis] = halve(larger.count[axis]);
            struct cost half_cost = cost_of_tile(compiler, pass, &half);
            double total = half_cost.average_work * (double)count_tiles(shape, &half);
            /* An inner axis must win clearly: the model does not see all that short rows cost. */
            if (cheapest == 0 || total < 0.97 * cheapest) {
                cheapest = total;
                tile = half;
                cost = half_cost;
            }
        }
    }
    pass->tile = tile;
    pass->tile_count = (uint32_t)count_tiles(shape, &tile);
    return is_bearable(cost, compiler->machine);
}
