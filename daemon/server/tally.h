/* What `stats` counts, for one client or for all. */
#pragma once

#include "proto/error.h"

#include <stdint.h>

enum {
    /* Eight buckets for each power of two, up to 2^40 ns: a percentile is within 6%. */
    HISTOGRAM_STEP_BITS = 3,
    HISTOGRAM_BUCKETS = (40 - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS,
};

/* The counts are halved whenever they fill up, so that recent samples weigh most. */
struct histogram {
    uint16_t counts[HISTOGRAM_BUCKETS];
    uint16_t total;
    uint64_t largest;
};

struct tally {
    uint64_t requests;
    uint64_t runs;
    uint64_t errors[TD_CODE_COUNT];
    struct histogram queue_ns;
    struct histogram compute_ns;
};

void tally_run(struct tally *tally, uint64_t queue_ns, uint64_t compute_ns);

/* 0 without samples. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
