/* Users, their clients, and the progress of each client's job. */
#include "daemon/pool/internal.h"

#include <stdlib.h>

enum {
    /* Work is split only when there is plenty, so the tiles of a split pass take this at least. */
    SPLIT_TILE_TIME = 8 * MICROSECOND,
};

struct pool_user {
    struct pool *pool;
    struct fair_node urgent;
    struct fair_node ordinary;
    struct fair_node priorities[POOL_PRIORITY_COUNT];
};

struct pool_user *pool_user_new(struct pool *pool)
{
    struct pool_user *user = malloc(sizeof *user);
    if (!user)
        return NULL;
    user->pool = pool;
    pthread_mutex_lock(&pool->lock);
    fair_init(&user->urgent, &pool->urgent, 1);
    fair_init(&user->ordinary, &pool->ordinary, 1);
    fair_init(&user->priorities[POOL_LOW], &user->ordinary, 1.0 / PRIORITY_STEP);
    fair_init(&user->priorities[POOL_NORMAL], &user->ordinary, 1);
    fair_init(&user->priorities[POOL_HIGH], &user->ordinary, PRIORITY_STEP);
    pthread_mutex_unlock(&pool->lock);
    return user;
}

void pool_user_free(struct pool_user *user)
{
    free(user);
}

struct pool_client *pool_client_new(struct pool_user *user, struct pool_callback serve)
{
    size_t lanes = (size_t)user->pool->threads_wanted;
    struct pool_client *client = calloc(1, sizeof *client + lanes * sizeof client->lanes[0]);
    if (!client)
        return NULL;
    client->pool = user->pool;
    client->user = user;
    client->serve = serve;
    client->tiles.lanes = client->lanes;
    pool_set_priority(client, POOL_NORMAL, false);
    return client;
}

void pool_client_free(struct pool_client *client)
{
    pthread_mutex_lock(&client->pool->lock);
    fair_set_needs(&client->node, 0);
    pthread_mutex_unlock(&client->pool->lock);
    free(client);
}

void pool_set_priority(struct pool_client *client, enum pool_priority priority, bool is_urgent)
{
    struct pool_user *user = client->user;
    struct fair_node *parent = is_urgent ? &user->urgent : &user->priorities[priority];
    if (parent == client->node.parent)
        return;
    pthread_mutex_lock(&client->pool->lock);
    unsigned needs = client->node.needs;
    fair_set_needs(&client->node, 0);
    fair_init(&client->node, parent, 1);
    fair_set_needs(&client->node, needs);
    pthread_mutex_unlock(&client->pool->lock);
}

int64_t pool_client_processor_time(struct pool_client *client)
{
    pthread_mutex_lock(&client->pool->lock);
    int64_t time = client->processor_time;
    pthread_mutex_unlock(&client->pool->lock);
    return time;
}

void client_charge(struct pool_client *client, int64_t nanoseconds)
{
    fair_charge(&client->node, nanoseconds);
    client->processor_time += nanoseconds;
    client->pool->processor_time += nanoseconds;
}

int64_t client_tile_time(const struct pool_client *client)
{
    bool is_split = client->job->tile_counts[client->pass] > 1;
    return is_split && client->tile_time < SPLIT_TILE_TIME ? SPLIT_TILE_TIME : client->tile_time;
}

static void begin_next_pass(struct pool_client *client, int64_t now)
{
    struct pool *pool = client->pool;
    struct pool_job *job = client->job;
    atomic_fetch_add_explicit(&pool->news, 1, memory_order_relaxed);
    while (++client->pass < job->pass_count) {
        if (job->tile_counts[client->pass] == 0)
            continue;
        tiles_deal(&client->tiles, job->tile_counts[client->pass], pool->thread_count);
        return;
    }
    if (!job->started_at)
        job->started_at = now;
    /* Another thread may have begun the job after this one read the clock. */
    job->ended_at = now > job->started_at ? now : job->started_at;
    pool->jobs--;
    client->job = NULL;
    client->wants_service = true;
    atomic_store_explicit(&client->is_done, true, memory_order_release);
}

void client_settle(struct pool_client *client, int64_t now)
{
    if (client->job && client->threads_inside == 0 && tiles_unclaimed(&client->tiles) == 0)
        begin_next_pass(client, now);

    uint32_t unclaimed = client->job ? tiles_unclaimed(&client->tiles) : 0;
    int64_t backlog = unclaimed ? unclaimed * client_tile_time(client) : 0;
    client->pool->backlog += backlog - client->backlog;
    client->backlog = backlog;
    fair_set_needs(&client->node,
                   (client->wants_service ? FAIR_LOOP : 0) | (unclaimed ? FAIR_TILES : 0));
}

void pool_request_service(struct pool_client *client)
{
    pthread_mutex_lock(&client->pool->lock);
    client->wants_service = true;
    fair_set_needs(&client->node, client->node.needs | FAIR_LOOP);
    pthread_mutex_unlock(&client->pool->lock);
}

void pool_submit(struct pool_client *client, struct pool_job *job)
{
    /* Workers would linger for empty passes at the end. */
    while (job->pass_count > 0 && job->tile_counts[job->pass_count - 1] == 0)
        job->pass_count--;
    int64_t now = job->pass_count == 0 ? clock_now() : 0;
    job->started_at = 0;
    pthread_mutex_lock(&client->pool->lock);
    client->pool->jobs++;
    vigil_note_job(&client->pool->vigil);
    client->job = job;
    client->pass = -1;
    atomic_store_explicit(&client->is_done, false, memory_order_relaxed);
    client_settle(client, now);
    pthread_mutex_unlock(&client->pool->lock);
}

bool pool_is_done(const struct pool_client *client)
{
    return atomic_load_explicit(&client->is_done, memory_order_acquire);
}

bool pool_stop(struct pool_client *client)
{
    int64_t now = clock_now();
    pthread_mutex_lock(&client->pool->lock);
    bool was_under_way = client->job != NULL;
    if (was_under_way) {
        client->pass = client->job->pass_count - 1;
        tiles_withdraw(&client->tiles);
        client_settle(client, now);
    }
    pthread_mutex_unlock(&client->pool->lock);
    return was_under_way;
}
