#include "daemon/server/descriptors.h"

#include <stdlib.h>

struct descriptor {
    STAILQ_ENTRY(descriptor) link;
    int fd;
    uint64_t arrived_at;
    struct charge charge;
};

void descriptors_init(struct descriptors *descriptors, struct account *account,
                      struct reaper *reaper)
{
    *descriptors = (struct descriptors){.account = account, .reaper = reaper};
    STAILQ_INIT(&descriptors->queue);
}

static int take_oldest(struct descriptors *descriptors)
{
    struct descriptor *oldest = STAILQ_FIRST(&descriptors->queue);
    int fd = oldest->fd;
    STAILQ_REMOVE_HEAD(&descriptors->queue, link);
    charge_refund(&oldest->charge);
    free(oldest);
    return fd;
}

static void note_loss(struct descriptors *descriptors, uint64_t arrived_at)
{
    descriptors->lost++;
    descriptors->lost_at = arrived_at;
}

static void lose_oldest(struct descriptors *descriptors)
{
    note_loss(descriptors, STAILQ_FIRST(&descriptors->queue)->arrived_at);
    reaper_close(descriptors->reaper, take_oldest(descriptors));
}

/* Loses the newest, and so all before it, since the lost ones must stand first. */
static void lose_newest(struct descriptors *descriptors, uint64_t position)
{
    while (!STAILQ_EMPTY(&descriptors->queue))
        lose_oldest(descriptors);
    note_loss(descriptors, position);
}

static bool keep(struct descriptors *descriptors, int fd, uint64_t position)
{
    struct charge charge = {0};
    while (!charge_take(&charge, descriptors->account, QUOTA_DESCRIPTORS, 1, &descriptors->loss)) {
        if (STAILQ_EMPTY(&descriptors->queue))
            return false;
        lose_oldest(descriptors);
    }
    struct descriptor *descriptor = malloc(sizeof *descriptor);
    if (!descriptor) {
        charge_refund(&charge);
        return td_fail(&descriptors->loss, TD_LIMIT, "out of memory");
    }
    *descriptor = (struct descriptor){.fd = fd, .arrived_at = position, .charge = charge};
    STAILQ_INSERT_TAIL(&descriptors->queue, descriptor, link);
    return true;
}

void descriptors_receive(struct descriptors *descriptors, struct msghdr *header, uint64_t position)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            if (!keep(descriptors, fd, position)) {
                reaper_close(descriptors->reaper, fd);
                lose_newest(descriptors, position);
            }
        }
    }
    if (header->msg_flags & MSG_CTRUNC) {
        td_error_set(&descriptors->loss, TD_LIMIT, "the daemon is out of file descriptors");
        lose_newest(descriptors, position);
    }
}

static void close_those_up_to(struct descriptors *descriptors, uint64_t position)
{
    if (descriptors->lost_at <= position)
        descriptors->lost = 0;
    while (!STAILQ_EMPTY(&descriptors->queue) &&
           STAILQ_FIRST(&descriptors->queue)->arrived_at <= position)
        reaper_close(descriptors->reaper, take_oldest(descriptors));
}

static bool any_arrived_within(const struct descriptors *descriptors, uint64_t start, uint64_t end)
{
    const struct descriptor *descriptor;
    STAILQ_FOREACH (descriptor, &descriptors->queue, link) {
        if (descriptor->arrived_at > start && descriptor->arrived_at <= end)
            return true;
    }
    return descriptors->lost > 0 && descriptors->lost_at > start && descriptors->lost_at <= end;
}

int descriptors_claim(struct descriptors *descriptors, uint64_t start, uint64_t end,
                      struct td_error *error)
{
    if (any_arrived_within(descriptors, start, end))
        close_those_up_to(descriptors, start);
    if (descriptors->lost > 0) {
        descriptors->lost--;
        *error = descriptors->loss;
        return -1;
    }
    if (STAILQ_EMPTY(&descriptors->queue)) {
        td_error_set(error, TD_BAD_REQUEST, "attach needs a memfd, sent with it by SCM_RIGHTS");
        return -1;
    }
    return take_oldest(descriptors);
}

void descriptors_close_all(struct descriptors *descriptors)
{
    close_those_up_to(descriptors, UINT64_MAX);
}
