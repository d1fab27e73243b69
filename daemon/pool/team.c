/*
 * The threads: how they take slices, when they are woken, and when they sleep.
 *
 * Waking a thread costs tens of microseconds, as much as many jobs take. So for paced clients a
 * worker is woken only for a long job, and sleeps as soon as that is done. For jobs that come back
 * to back (vigil.h) it is woken readily, and lingers from one to the next.
 */
#include "daemon/pool/internal.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    /* A new request waits about this long for thread 0, which spends 1% of it on polling. */
    SLICE_TIME = 50 * MICROSECOND,
    /* A wake and a cold cache cost some 60 us of processor time, and should save about as much. */
    WORTH_WAKING_TIME = 120 * MICROSECOND,
    /* Among jobs that come back to back a worker stays awake, so one wake serves many. */
    BRISK_WORTH_WAKING_TIME = 12 * MICROSECOND,
    /* Unless it shares its core, with a busy process or with the client that waits for the job. */
    CROWDED_WORTH_WAKING_TIME = 30 * MICROSECOND,
    /* A spin, for about one tile that another thread is finishing, or for one round trip. */
    LINGER_TIME = 60 * MICROSECOND,
    /* A worker that loses its core by lingering does without, for this many times as long. */
    CROWDED_FACTOR = 8,
};

struct pool *pool_new(int threads, size_t workspace_bytes, struct pool_callback wake_loop)
{
    struct pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof pool->threads[0]);
    if (!pool)
        return NULL;
    char *workspaces = mmap(NULL, (size_t)threads * workspace_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (workspaces == MAP_FAILED) {
        free(pool);
        return NULL;
    }
    /* Most of a workspace is never touched, and a huge page would make all of it resident. */
    madvise(workspaces, (size_t)threads * workspace_bytes, MADV_NOHUGEPAGE);

    /* It is held for moments, and a thread that slept on it would take far longer to wake. */
    pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    fair_init(&pool->root, NULL, 1);
    fair_init(&pool->urgent, &pool->root, PRIORITY_STEP);
    fair_init(&pool->ordinary, &pool->root, 1);
    pool->wake_loop = wake_loop;
    pool->workspace_bytes = workspace_bytes;
    pool->threads_wanted = threads;
    pool->thread_count = 1;
    pool->core_count = omp_get_num_procs();
    pool->vigil.is_allowed = pool->core_count > 1;
    for (int index = 0; index < threads; index++) {
        struct pool_thread *thread = &pool->threads[index];
        thread->index = index;
        thread->workspace = workspaces + (size_t)index * workspace_bytes;
        sem_init(&thread->wake, 0, 0);
    }
    return pool;
}

void pool_free(struct pool *pool)
{
    munmap(pool->threads[0].workspace, (size_t)pool->threads_wanted * pool->workspace_bytes);
    for (int index = 0; index < pool->threads_wanted; index++)
        sem_destroy(&pool->threads[index].wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* Unlocks, then wakes up to `count` sleepers, the latest to fall asleep first. */
static void unlock_and_wake(struct pool *pool, int64_t count)
{
    struct pool_thread *sleeper = pool->asleep;
    int woken = 0;
    for (; woken < count && pool->asleep; woken++)
        pool->asleep = pool->asleep->next_asleep;
    pool->asleep_count -= woken;
    pthread_mutex_unlock(&pool->lock);

    for (; woken > 0; woken--) {
        struct pool_thread *next = sleeper->next_asleep;
        placement_before_wake(&sleeper->placement);
        sem_post(&sleeper->wake);
        sleeper = next;
    }
}

/* How many more workers the backlog could keep busy. */
static int64_t workers_lacking(const struct pool *pool, int64_t now)
{
    int64_t worth_waking = WORTH_WAKING_TIME;
    int awake = pool->thread_count - 1 - pool->asleep_count;
    if (pool->asleep && vigil_is_brisk(&pool->vigil)) {
        /* Thread 0 and the client have a core each. */
        bool is_crowded = now < pool->asleep->crowded_end || awake + 2 >= pool->core_count;
        worth_waking = is_crowded ? CROWDED_WORTH_WAKING_TIME : BRISK_WORTH_WAKING_TIME;
    }
    if (pool->backlog < worth_waking)
        return 0;
    return pool->backlog / worth_waking - awake;
}

/* The functions from here to pool_turn() are entered and left with the lock held. */

/*
 * Spins until some pass or job ends or begins, or until `end`. A worker yields meanwhile: with a
 * thread on every core, the client whose next request it waits for may need this one.
 */
static void linger(struct pool *pool, const struct pool_thread *thread, int64_t end)
{
    unsigned news = atomic_load_explicit(&pool->news, memory_order_relaxed);
    pthread_mutex_unlock(&pool->lock);
    while (atomic_load_explicit(&pool->news, memory_order_relaxed) == news && clock_now() < end) {
        if (thread->index > 0)
            sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
}

/* Whether this thread, which has just left the client's job, will be wanted again in a moment. */
static bool is_worth_lingering(const struct pool_thread *thread, const struct pool_client *client)
{
    if (thread->index == 0)
        return client->threads_inside > 0;
    return client->pass + 1 < client->job->pass_count || client->job->is_followed ||
           vigil_is_brisk(&client->pool->vigil);
}

/* Runs tiles from `*now` for one slice at most. Returns whether to linger if nothing else waits. */
static bool run_slice(struct pool_thread *thread, struct pool_client *client, int64_t *now)
{
    struct pool *pool = client->pool;
    struct pool_job *job = client->job;
    int pass = client->pass;
    int64_t start = *now;
    uint32_t tile;
    if (!tiles_claim(&client->tiles, thread->index, &tile)) {
        client_settle(client, start);
        return thread->index == 0 || is_worth_lingering(thread, client);
    }
    if (!job->started_at)
        job->started_at = start;
    thread->busy_since = start;
    client->threads_inside++;
    client_settle(client, start);
    unlock_and_wake(pool, workers_lacking(pool, start));

    int tiles_run = 0;
    do {
        job->run_tile(job->context, pass, tile, thread->workspace);
        tiles_run++;
        *now = clock_now();
    } while (*now - start < SLICE_TIME && tiles_claim(&client->tiles, thread->index, &tile));
    int64_t used = meter_slice(&thread->meter, *now - start);

    pthread_mutex_lock(&pool->lock);
    thread->busy_since = 0;
    client->threads_inside--;
    client->tile_time = used / tiles_run;
    client_charge(client, used);
    bool should_linger = is_worth_lingering(thread, client);
    client_settle(client, *now);
    return should_linger;
}

static void serve(struct pool_client *client, int64_t *now)
{
    struct pool *pool = client->pool;
    int64_t start = *now;
    client->wants_service = false;
    unlock_and_wake(pool, workers_lacking(pool, start));

    client->serve.call(client->serve.context);
    *now = clock_now();
    int64_t used = meter_slice(&pool->threads[0].meter, *now - start);

    pthread_mutex_lock(&pool->lock);
    client_charge(client, used);
    client_settle(client, *now);
}

static struct pool_client *choose(struct pool *pool, unsigned needs)
{
    return (struct pool_client *)fair_choose(&pool->root, needs);
}

static void sleep_until_woken(struct pool *pool, struct pool_thread *thread)
{
    thread->next_asleep = pool->asleep;
    pool->asleep = thread;
    pool->asleep_count++;
    pthread_mutex_unlock(&pool->lock);
    while (sem_wait(&thread->wake) != 0)
        continue;
    placement_after_wake(&thread->placement);
    pthread_mutex_lock(&pool->lock);
}

static void work(struct pool *pool, struct pool_thread *thread)
{
    int64_t linger_end = 0;
    while (!pool->is_ending) {
        if (pool->loop_is_asleep && (pool->root.needs & FAIR_LOOP)) {
            pool->loop_is_asleep = false;
            pthread_mutex_unlock(&pool->lock);
            pool->wake_loop.call(pool->wake_loop.context);
            pthread_mutex_lock(&pool->lock);
            continue;
        }
        if (meter_is_due(&thread->meter)) {
            pthread_mutex_unlock(&pool->lock);
            meter_read(&thread->meter);
            pthread_mutex_lock(&pool->lock);
            continue;
        }
        struct pool_client *client = choose(pool, FAIR_TILES);
        int64_t now = clock_now();
        if (client) {
            linger_end = run_slice(thread, client, &now) ? now + LINGER_TIME : 0;
        } else if (now < linger_end && now >= thread->crowded_end) {
            linger(pool, thread, linger_end);
            /* Beside a busy process, a thread gets its core back sooner by sleeping. */
            int64_t lost = clock_now() - linger_end;
            if (lost > LINGER_TIME)
                thread->crowded_end = linger_end + CROWDED_FACTOR * lost;
        } else {
            sleep_until_woken(pool, thread);
            /* It may be too late for the job that it was woken for, but not for the next. */
            linger_end = vigil_is_brisk(&pool->vigil) ? clock_now() + LINGER_TIME : 0;
        }
    }
}

/* Thread 0 is about to sleep, so a worker that has lost its core in a job may have this one. */
static void lend_core(struct pool *pool)
{
    for (int index = 1; index < pool->thread_count; index++) {
        if (!pool->threads[index].busy_since)
            continue;
        pthread_mutex_unlock(&pool->lock);
        placement_lend_core(&pool->threads[index].placement);
        pthread_mutex_lock(&pool->lock);
    }
}

enum pool_outlook pool_turn(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->loop_is_asleep = false;
    int64_t now = clock_now();
    int64_t end = now + SLICE_TIME;
    if (pool->root.needs)
        vigil_note_work(&pool->vigil, now);
    while (pool->root.needs && now < end) {
        struct pool_client *client = choose(pool, FAIR_LOOP | FAIR_TILES);
        /* A client that needs both gets them in turn, so that its messages cannot stall its job. */
        bool has_tiles = client->node.needs & FAIR_TILES;
        client->was_just_served = client->wants_service && !(has_tiles && client->was_just_served);
        if (client->was_just_served) {
            serve(client, &now);
        } else if (run_slice(&pool->threads[0], client, &now) && !pool->root.needs) {
            linger(pool, &pool->threads[0], now + LINGER_TIME);
            now = clock_now();
        }
    }
    enum pool_outlook outlook = POOL_BUSY;
    if (!pool->root.needs)
        outlook = vigil_should_poll(&pool->vigil, now) ? POOL_EXPECTANT : POOL_IDLE;
    pool->loop_is_asleep = outlook == POOL_IDLE;
    if (outlook == POOL_IDLE)
        lend_core(pool);
    pthread_mutex_unlock(&pool->lock);
    if (meter_is_due(&pool->threads[0].meter))
        meter_read(&pool->threads[0].meter);
    return outlook;
}

void pool_run(struct pool *pool, struct pool_callback loop)
{
    omp_set_dynamic(0);
#pragma omp parallel num_threads(pool->threads_wanted)
    {
        int index = omp_get_thread_num();
        placement_init(&pool->threads[index].placement);
        pthread_mutex_lock(&pool->lock);
        if (index == 0) {
            pool->thread_count = omp_get_num_threads();
            pthread_mutex_unlock(&pool->lock);
            loop.call(loop.context);
            pthread_mutex_lock(&pool->lock);
            pool->is_ending = true;
        } else {
            work(pool, &pool->threads[index]);
        }
        unlock_and_wake(pool, pool->asleep_count);
    }
}

int pool_threads(const struct pool *pool)
{
    return pool->thread_count;
}

int64_t pool_processor_time(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    int64_t time = pool->processor_time;
    pthread_mutex_unlock(&pool->lock);
    return time;
}

bool pool_is_stuck(struct pool *pool)
{
    bool is_stuck = false;
    pthread_mutex_lock(&pool->lock);
    for (int index = 0; index < pool->thread_count; index++) {
        struct pool_thread *thread = &pool->threads[index];
        if (thread->busy_since && thread->busy_since == thread->seen_busy_since)
            is_stuck = true;
        thread->seen_busy_since = thread->busy_since;
    }
    pthread_mutex_unlock(&pool->lock);
    return is_stuck;
}

void pool_trim(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    bool is_idle = pool->jobs == 0;
    pthread_mutex_unlock(&pool->lock);
    if (is_idle) {
        madvise(pool->threads[0].workspace, (size_t)pool->threads_wanted * pool->workspace_bytes,
                MADV_DONTNEED);
    }
}
