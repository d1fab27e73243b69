#include "daemon/server/quota.h"

#include <inttypes.h>
#include <stdio.h>

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
/* A 32-bit process has little more address space than these two together. */
#define MOST_MAPPED (SIZE_MAX > UINT32_MAX ? 1024 * GIB : 1536 * MIB)
#define MOST_SCRATCH (SIZE_MAX > UINT32_MAX ? 1024 * GIB : 512 * MIB)

/*
 * A default total is a share of the memory, or of the open files if that is less. The shares of the
 * four quotas that count bytes add up to 80%.
 */
static const struct {
    const char *name;
    double per_memory_byte;
    double per_file;
    uint64_t ceiling[SCOPE_COUNT];
} table[QUOTA_COUNT] = {
    [QUOTA_CONNECTIONS] = {"connections", 2.0 / MIB, 0.6, {1, 1024, 2048}},
    [QUOTA_BUFFERS] = {"buffers", 32.0 / MIB, 0, {1024, 16384, 32768}},
    [QUOTA_MAPPED_BYTES] = {"mapped_bytes", 0.40, 0, {MOST_MAPPED, MOST_MAPPED, MOST_MAPPED}},
    [QUOTA_SCRATCH_BYTES] = {"scratch_bytes", 0.22, 0, {MOST_SCRATCH, MOST_SCRATCH, MOST_SCRATCH}},
    [QUOTA_REQUEST_BYTES] = {"request_bytes", 0.09, 0, {32 * MIB, 192 * MIB, 256 * MIB}},
    [QUOTA_DESCRIPTORS] = {"descriptors", 4.0 / MIB, 0.25, {64, 512, 1024}},
    [QUOTA_QUEUED_REQUESTS] = {"queued_requests", 4.0 / MIB, 0, {256, 2048, 4096}},
    [QUOTA_REPLY_BYTES] = {"reply_bytes", 0.09, 0, {16 * MIB, 192 * MIB, 256 * MIB}},
};

/* By default no connection can use up its user's quota, and no user the daemon's. */
static const struct {
    const char *name;
    double share_of_total;
} scopes[SCOPE_COUNT] = {
    [SCOPE_CONNECTION] = {"connection", 4.0 / 6},
    [SCOPE_USER] = {"user", 5.0 / 6},
    [SCOPE_TOTAL] = {"total", 1},
};

const char *quota_name(enum quota quota)
{
    return table[quota].name;
}

struct named_limit limits_entry(struct limits *limits, int index)
{
    if (index == 0)
        return (struct named_limit){"message_bytes", &limits->message_bytes, GIB};
    if (index == 1)
        return (struct named_limit){"list_elements", &limits->list_elements, 16 * MIB};
    /* This steps over the first quota, a connection's connections. */
    int quota = (index - 1) / SCOPE_COUNT;
    int scope = (index - 1) % SCOPE_COUNT;
    struct named_limit entry = {.value = &limits->quotas[quota][scope], .highest = SIZE_MAX / 2};
    snprintf(entry.name, sizeof entry.name, "%s_%s", scopes[scope].name, table[quota].name);
    return entry;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

static uint64_t default_quota(enum quota quota, enum scope scope, uint64_t memory, uint64_t files)
{
    double total = (double)memory * table[quota].per_memory_byte;
    if (table[quota].per_file > 0)
        total = smaller(total, (double)files * table[quota].per_file);
    total = smaller(total, (double)table[quota].ceiling[SCOPE_TOTAL]);
    double share = total * scopes[scope].share_of_total;
    return share < 1 ? 1 : (uint64_t)smaller(share, (double)table[quota].ceiling[scope]);
}

void limits_complete(struct limits *limits, uint64_t memory, uint64_t files)
{
    for (int quota = 0; quota < QUOTA_COUNT; quota++) {
        for (int scope = 0; scope < SCOPE_COUNT; scope++) {
            uint64_t *limit = &limits->quotas[quota][scope];
            if (*limit)
                continue;
            *limit = default_quota(quota, scope, memory, files);
            /* Whoever asks for larger messages means them to get through. */
            bool holds_messages = quota == QUOTA_REQUEST_BYTES || quota == QUOTA_REPLY_BYTES;
            if (holds_messages && *limit < limits->message_bytes)
                *limit = limits->message_bytes;
        }
    }
    if (!limits->message_bytes)
        limits->message_bytes = 16 * MIB;
    if (!limits->list_elements)
        limits->list_elements = MIB / 4;
}

struct account account_under(struct account *parent)
{
    return (struct account){.parent = parent, .limits = parent->limits, .scope = parent->scope - 1};
}

bool account_has_room(const struct account *account, enum quota quota, uint64_t amount,
                      struct td_error *error)
{
    for (; account; account = account->parent) {
        uint64_t limit = account->limits->quotas[quota][account->scope];
        uint64_t used = account->used[quota];
        if (used <= limit && amount <= limit - used)
            continue;
        if (error) {
            td_error_set(error, TD_LIMIT,
                         "the limit %s_%s is %" PRIu64 ": this needs %" PRIu64 ", and %" PRIu64
                         " are in use",
                         scopes[account->scope].name, table[quota].name, limit, amount, used);
        }
        return false;
    }
    return true;
}

bool charge_take(struct charge *charge, struct account *account, enum quota quota, uint64_t amount,
                 struct td_error *error)
{
    if (!account_has_room(account, quota, amount, error))
        return false;
    charge_force(charge, account, quota, amount);
    return true;
}

void charge_force(struct charge *charge, struct account *account, enum quota quota, uint64_t amount)
{
    *charge = (struct charge){account, quota, charge->amount + amount};
    for (; account; account = account->parent)
        account->used[quota] += amount;
}

void charge_refund(struct charge *charge)
{
    for (struct account *account = charge->account; account; account = account->parent)
        account->used[charge->quota] -= charge->amount;
    *charge = (struct charge){0};
}
