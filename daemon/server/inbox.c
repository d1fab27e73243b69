#include "daemon/server/inbox.h"

#include "proto/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    /* How far a read may go past the message. A message of this size needs no quota. */
    READ_AHEAD_BYTES = 8 * 1024,
    /* The kernel's limit for one sendmsg(). */
    MOST_DESCRIPTORS = 253,
    /* Room for the keys, shapes and strides of the largest request, on top of its lists. */
    STRUCTURE_VALUES = (TD_MAX_INPUTS + TD_MAX_OUTPUTS + 1) * 32,
};

static size_t held(const struct inbox *inbox)
{
    return inbox->last - inbox->first;
}

static bool is_refused(const struct inbox *inbox)
{
    return inbox->refusal.code != TD_OK;
}

/* Throws away what has been scanned of a refused message, once its id is known. */
static void skip_scanned(struct inbox *inbox)
{
    if (inbox->skipped == 0 && held(inbox) < READ_AHEAD_BYTES)
        return;
    uint64_t scanned = inbox->frame.scanned - inbox->skipped;
    size_t count = scanned < held(inbox) ? (size_t)scanned : held(inbox);
    inbox->first += count;
    inbox->skipped += count;
    inbox->envelope.method = td_text_of("");
    charge_refund(&inbox->charge);
}

static void check_structure(struct inbox *inbox)
{
    uint64_t list_elements = inbox->account->limits->list_elements;
    if (inbox->frame.too_deep) {
        td_error_set(&inbox->refusal, TD_LIMIT, "the message nests more than %d arrays and maps",
                     TD_FRAME_MAX_DEPTH);
    } else if (inbox->frame.declared > list_elements + STRUCTURE_VALUES) {
        td_error_set(&inbox->refusal, TD_LIMIT,
                     "the limit list_elements is %" PRIu64 ": send larger tensors as bin",
                     list_elements);
    }
}

bool inbox_holds_call(const struct inbox *inbox)
{
    return !is_refused(inbox) && inbox->envelope.is_request &&
           !td_text_is(inbox->envelope.method, "run");
}

enum inbox_state inbox_scan(struct inbox *inbox)
{
    if (held(inbox) == 0)
        return inbox->skipped ? INBOX_PARTIAL : INBOX_EMPTY;
    const char *bytes = inbox->bytes + inbox->first;
    enum td_frame_state state = td_frame_scan(&inbox->frame, bytes, held(inbox), inbox->skipped);
    if (inbox->skipped == 0)
        inbox->envelope = td_frame_envelope(bytes, held(inbox));

    uint64_t limit = inbox->account->limits->message_bytes;
    if (td_frame_length(&inbox->frame) > limit) {
        td_error_set(&inbox->refusal, TD_LIMIT,
                     "the limit message_bytes is %" PRIu64 ": put larger tensors in a buffer",
                     limit);
        return INBOX_BROKEN;
    }
    if (state == TD_FRAME_INVALID) {
        td_error_set(&inbox->refusal, TD_BAD_REQUEST,
                     "byte %" PRIu64 " of the message is not valid msgpack", inbox->frame.scanned);
        return INBOX_BROKEN;
    }
    if (!is_refused(inbox))
        check_structure(inbox);
    return state == TD_FRAME_COMPLETE ? INBOX_WHOLE : INBOX_PARTIAL;
}

/* What the message is known to need of the quota, beyond what it has. */
static uint64_t uncharged_bytes(const struct inbox *inbox)
{
    uint64_t length = td_frame_length(&inbox->frame);
    return length <= READ_AHEAD_BYTES || is_refused(inbox) ? 0 : length - inbox->charge.amount;
}

bool inbox_has_room(const struct inbox *inbox)
{
    uint64_t bytes = uncharged_bytes(inbox);
    return bytes == 0 || account_has_room(inbox->account, QUOTA_REQUEST_BYTES, bytes, NULL);
}

static void charge_or_refuse(struct inbox *inbox)
{
    uint64_t bytes = uncharged_bytes(inbox);
    if (bytes > 0)
        charge_take(&inbox->charge, inbox->account, QUOTA_REQUEST_BYTES, bytes, &inbox->refusal);
}

/* Makes room for `count` bytes after those held. */
static bool reserve(struct inbox *inbox, size_t count)
{
    if (inbox->first > 0) {
        memmove(inbox->bytes, inbox->bytes + inbox->first, held(inbox));
        inbox->last = held(inbox);
        inbox->first = 0;
    }
    size_t capacity = inbox->last + count;
    bool is_wasteful = is_refused(inbox) && inbox->capacity > 4 * capacity;
    if (capacity <= inbox->capacity && !is_wasteful)
        return true;
    /* A message made of many small values reveals its length bit by bit. */
    if (count <= READ_AHEAD_BYTES)
        capacity += inbox->last / 2;
    char *bytes = realloc(inbox->bytes, capacity);
    if (!bytes)
        return false;
    inbox->bytes = bytes;
    inbox->capacity = capacity;
    return true;
}

/* How many bytes the next read may take, or 0 if there is no memory even for a few. */
static size_t prepare_to_read(struct inbox *inbox)
{
    charge_or_refuse(inbox);
    if (!is_refused(inbox)) {
        uint64_t length = td_frame_length(&inbox->frame);
        size_t count = READ_AHEAD_BYTES;
        if (length > held(inbox) + count)
            count = (size_t)length - held(inbox);
        if (reserve(inbox, count))
            return count;
        td_error_set(&inbox->refusal, TD_LIMIT, "out of memory for the message");
    }
    skip_scanned(inbox);
    return reserve(inbox, READ_AHEAD_BYTES) ? READ_AHEAD_BYTES : 0;
}

enum inbox_read inbox_read(struct inbox *inbox, int socket)
{
    size_t count = prepare_to_read(inbox);
    if (count == 0)
        return READ_FAILED;

    union {
        struct cmsghdr alignment;
        char bytes[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
    } control;
    struct msghdr header = {
        .msg_iov = &(struct iovec){inbox->bytes + inbox->last, count},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t received = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
    if (received < 0)
        return errno == EAGAIN || errno == EINTR ? READ_NOTHING : READ_FAILED;
    inbox->last += (size_t)received;
    inbox->received += (size_t)received;
    descriptors_receive(inbox->descriptors, &header, inbox->received);
    return received > 0 ? READ_SOME : READ_END;
}

static char *copy_of(const char *bytes, size_t length)
{
    char *copy = malloc(length);
    return copy ? memcpy(copy, bytes, length) : NULL;
}

/* A copy of a small message. A large one takes the buffer, and what follows it is copied. */
static char *extract(struct inbox *inbox, size_t length)
{
    char *start = inbox->bytes + inbox->first;
    if (length <= READ_AHEAD_BYTES || inbox->first > 0) {
        inbox->first += length;
        return copy_of(start, length);
    }
    size_t rest = held(inbox) - length;
    char *following = rest ? copy_of(start + length, rest) : NULL;
    if (rest && !following) {
        inbox->first += length;
        return NULL;
    }
    inbox->bytes = following;
    inbox->last = rest;
    inbox->capacity = rest;
    return start;
}

bool inbox_take(struct inbox *inbox, struct message *message, struct td_error *error)
{
    uint64_t length = td_frame_length(&inbox->frame);
    uint64_t start = inbox->received - held(inbox) - inbox->skipped;
    *message = (struct message){NULL, (size_t)length, inbox->envelope, start, start + length};

    charge_or_refuse(inbox);
    if (is_refused(inbox)) {
        inbox->first += (size_t)(length - inbox->skipped);
        *error = inbox->refusal;
    } else if ((message->bytes = extract(inbox, message->length))) {
        struct td_envelope *envelope = &message->envelope;
        envelope->method.bytes = message->bytes + envelope->params_offset - envelope->method.length;
    } else {
        td_error_set(error, TD_LIMIT, "out of memory for the message");
    }

    charge_refund(&inbox->charge);
    inbox->frame = (struct td_frame){0};
    inbox->envelope = (struct td_envelope){0};
    inbox->skipped = 0;
    inbox->refusal.code = TD_OK;
    if (held(inbox) == 0)
        inbox_clear(inbox);
    return message->bytes != NULL;
}

void inbox_clear(struct inbox *inbox)
{
    free(inbox->bytes);
    charge_refund(&inbox->charge);
    inbox->bytes = NULL;
    inbox->first = 0;
    inbox->last = 0;
    inbox->capacity = 0;
}
