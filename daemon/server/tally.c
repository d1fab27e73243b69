#include "daemon/server/tally.h"

enum {
    STEPS = 1 << HISTOGRAM_STEP_BITS,
};

static int bucket_of(uint64_t sample)
{
    if (sample < STEPS)
        return (int)sample;
    int shift = 63 - __builtin_clzll(sample) - HISTOGRAM_STEP_BITS;
    int bucket = shift * STEPS + (int)(sample >> shift);
    return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

static uint64_t middle_of(int bucket)
{
    if (bucket < STEPS)
        return (uint64_t)bucket;
    int shift = bucket / STEPS - 1;
    return ((uint64_t)(2 * (STEPS + bucket % STEPS) + 1) << shift) / 2;
}

static void record(struct histogram *histogram, uint64_t sample)
{
    if (histogram->total == UINT16_MAX) {
        histogram->total = 0;
        for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
            histogram->counts[bucket] /= 2;
            histogram->total += histogram->counts[bucket];
        }
    }
    histogram->counts[bucket_of(sample)]++;
    histogram->total++;
    if (sample > histogram->largest)
        histogram->largest = sample;
}

void tally_run(struct tally *tally, uint64_t queue_ns, uint64_t compute_ns)
{
    tally->runs++;
    record(&tally->queue_ns, queue_ns);
    record(&tally->compute_ns, compute_ns);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    unsigned wanted = (histogram->total * percent + 99) / 100;
    int bucket = 0;
    for (unsigned seen = histogram->counts[0]; seen < wanted; seen += histogram->counts[bucket])
        bucket++;
    uint64_t middle = middle_of(bucket);
    return middle < histogram->largest ? middle : histogram->largest;
}
