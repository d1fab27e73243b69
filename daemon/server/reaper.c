#include "daemon/server/reaper.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Unmapping this much takes about as long as starting a thread. */
    QUICK_BYTES = 256 * 1024,
    RETRY_MS = 100,
};

/* A mapping, or a descriptor if there is no address. */
struct remains {
    struct remains *next;
    void *address;
    size_t size;
    int fd;
    struct charge charge;
};

struct batch {
    uv_async_t finished;
    /* Runs while no thread can be had. */
    uv_timer_t retry;
    struct reaper *reaper;
    /* The thread hands the list back through this. */
    struct remains *_Atomic list;
};

static void release(const struct remains *remains)
{
    if (remains->address)
        munmap(remains->address, remains->size);
    else
        close(remains->fd);
}

static void release_all(const struct remains *list)
{
    for (; list; list = list->next)
        release(list);
}

static void refund_all(struct remains *list)
{
    while (list) {
        struct remains *next = list->next;
        charge_refund(&list->charge);
        free(list);
        list = next;
    }
}

static void hand_over(struct reaper *reaper, struct remains remains, bool is_quick)
{
    struct remains *copy = is_quick ? NULL : malloc(sizeof *copy);
    if (!copy) {
        release(&remains);
        charge_refund(&remains.charge);
        return;
    }
    *copy = remains;
    copy->next = reaper->waiting;
    reaper->waiting = copy;
}

void reaper_unmap(struct reaper *reaper, void *address, size_t size, struct charge *charge)
{
    struct remains remains = {.address = address, .size = size};
    if (charge) {
        remains.charge = *charge;
        *charge = (struct charge){0};
    }
    hand_over(reaper, remains, size <= QUICK_BYTES);
}

void reaper_close(struct reaper *reaper, int fd)
{
    hand_over(reaper, (struct remains){.fd = fd}, false);
}

void reaper_hang_up(struct reaper *reaper, int socket)
{
    shutdown(socket, SHUT_RDWR);
    int unread = 0;
    ioctl(socket, FIONREAD, &unread);
    hand_over(reaper, (struct remains){.fd = socket}, unread == 0);
}

static void *reap(void *context)
{
    struct batch *batch = context;
    struct remains *list = batch->list;
    release_all(list);
    batch->list = list;
    uv_async_send(&batch->finished);
    return NULL;
}

static void finish(struct reaper *reaper, struct remains *list)
{
    refund_all(list);
    if (reaper_is_idle(reaper) && reaper->on_idle.call)
        reaper->on_idle.call(reaper->on_idle.context);
}

static void end_batch(uv_handle_t *handle)
{
    struct batch *batch = handle->data;
    batch->reaper->batches--;
    finish(batch->reaper, batch->list);
    free(batch);
}

static void close_timer(uv_handle_t *finished)
{
    struct batch *batch = finished->data;
    uv_close((uv_handle_t *)&batch->retry, end_batch);
}

static void on_finished(uv_async_t *finished)
{
    uv_close((uv_handle_t *)finished, close_timer);
}

static bool has_descriptor(const struct remains *list)
{
    while (list && list->address)
        list = list->next;
    return list != NULL;
}

/* Without a thread, the loop can afford to unmap, but not to close. */
static void launch(uv_timer_t *retry)
{
    struct batch *batch = retry->data;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    bool has_thread = pthread_create(&thread, &attributes, reap, batch) == 0;
    pthread_attr_destroy(&attributes);
    if (has_thread)
        return;
    if (has_descriptor(batch->list))
        uv_timer_start(retry, launch, RETRY_MS, 0);
    else
        reap(batch);
}

void reaper_start(struct reaper *reaper)
{
    struct remains *list = reaper->waiting;
    if (!list)
        return;
    reaper->waiting = NULL;
    struct batch *batch = malloc(sizeof *batch);
    if (!batch) {
        release_all(list);
        finish(reaper, list);
        return;
    }
    uv_async_init(reaper->loop, &batch->finished, on_finished);
    batch->finished.data = batch;
    uv_timer_init(reaper->loop, &batch->retry);
    batch->retry.data = batch;
    batch->reaper = reaper;
    batch->list = list;
    reaper->batches++;
    launch(&batch->retry);
}

bool reaper_is_idle(const struct reaper *reaper)
{
    return !reaper->waiting && reaper->batches == 0;
}
