#include "daemon/server/reply.h"

#include <stdlib.h>

static int append(void *context, const char *bytes, size_t length)
{
    struct reply *reply = context;
    if (length > reply->capacity - reply->length) {
        size_t capacity = 2 * (reply->length + length);
        char *larger = realloc(reply->bytes, capacity);
        if (!larger) {
            reply->is_out_of_memory = true;
            return -1;
        }
        reply->bytes = larger;
        reply->capacity = capacity;
    }
    memcpy(reply->bytes + reply->length, bytes, length);
    reply->length += length;
    return 0;
}

struct reply *reply_new(size_t capacity, int loans)
{
    struct reply *reply = malloc(sizeof *reply + (size_t)loans * sizeof reply->loans[0]);
    char *bytes = malloc(capacity);
    if (!reply || !bytes) {
        free(reply);
        free(bytes);
        return NULL;
    }
    *reply = (struct reply){.bytes = bytes, .capacity = capacity};
    msgpack_packer_init(&reply->packer, reply, append);
    return reply;
}

void reply_free(struct reply *reply)
{
    if (!reply)
        return;
    scratch_release(&reply->scratch);
    charge_refund(&reply->charge);
    free(reply->bytes);
    free(reply);
}

static void pack_head(struct reply *reply, bool has_id, uint64_t id)
{
    reply_array(reply, 4);
    msgpack_pack_uint8(&reply->packer, 1);
    if (has_id)
        msgpack_pack_uint64(&reply->packer, id);
    else
        msgpack_pack_nil(&reply->packer);
}

void reply_begin(struct reply *reply, uint64_t id)
{
    pack_head(reply, true, id);
    msgpack_pack_nil(&reply->packer);
}

struct reply *reply_new_error(const struct td_envelope *envelope, const struct td_error *error)
{
    struct td_text message = td_text_of(error->message);
    struct reply *reply = reply_new(message.length + 40, 0);
    if (!reply)
        return NULL;
    reply->code = error->code;
    pack_head(reply, envelope->has_id, envelope->id);
    reply_array(reply, 2);
    reply_string(reply, td_code_name(error->code));
    reply_escaped(reply, message, ESCAPE_CONTROLS);
    msgpack_pack_nil(&reply->packer);
    return reply;
}

void reply_map(struct reply *reply, size_t pairs)
{
    msgpack_pack_map(&reply->packer, pairs);
}

void reply_array(struct reply *reply, size_t elements)
{
    msgpack_pack_array(&reply->packer, elements);
}

void reply_text(struct reply *reply, struct td_text text)
{
    msgpack_pack_str(&reply->packer, text.length);
    append(reply, text.bytes, text.length);
}

void reply_string(struct reply *reply, const char *string)
{
    reply_text(reply, td_text_of(string));
}

void reply_escaped(struct reply *reply, struct td_text text, enum escape what)
{
    char escaped[sizeof(struct td_error) * ESCAPE_GROWTH];
    reply_text(reply, (struct td_text){escaped, escape_text(escaped, text, what)});
}

void reply_number_field(struct reply *reply, const char *key, uint64_t number)
{
    reply_string(reply, key);
    msgpack_pack_uint64(&reply->packer, number);
}

void reply_string_field(struct reply *reply, const char *key, const char *string)
{
    reply_string(reply, key);
    reply_string(reply, string);
}

void reply_bin(struct reply *reply, const void *data, size_t length)
{
    msgpack_pack_bin(&reply->packer, length);
    if (length > REPLY_COPY_BYTES) {
        reply->loans[reply->loan_count++] = (struct loan){reply->length, data, length};
        reply->lent_bytes += length;
    } else if (length > 0) {
        append(reply, data, length);
    }
}
