/* Pixels of 2, 3 or 4 channels: to planes, from planes, and to pixels in another order. */
#include "kernels/copy/copy.h"
#include "kernels/copy/loops.h"

#include <stdlib.h>

SIMD_INLINE void put_interleaved(char *to, int ways, int size, const vu8 channels[], bool streams)
{
    if (!can_stream(to, streams)) {
        vu8_store_interleaved(to, ways, size, channels);
        return;
    }
    vu8 pixels[4];
    vu8_store_interleaved(pixels, ways, size, channels);
    UNROLLED
    for (int i = 0; i < ways; i++) {
        /* AVX2 has stored three ways in halves, and only the same halves stay in registers. */
        bool in_halves = VECTOR_BYTES == 2 * PIECE_BYTES && ways == 3;
        vu8 v = in_halves ? vu8_load_pieces((const char *)&pixels[i], PIECE_BYTES) : pixels[i];
        vu8_store_streaming(to + i * VECTOR_BYTES, v);
    }
}

/* The first `ways` channels of pixels of `pitch`, each to a row of its own. */
SIMD_INLINE void separate(struct copy *copy, int ways, int pitch, int size)
{
    /* Streaming a quarter of a line to each of four rows in turn is slower than plain stores. */
    const bool streams = copy->streams && VECTOR_BYTES > CACHE_LINE / 4;
    const ptrdiff_t row_pitch = copy->axes[ROWS].to;
    /* The last pixel's unwanted channel is outside the source, so that pixel goes by itself. */
    const ptrdiff_t bytes = (copy->axes[COLUMNS].count - (ways < pitch)) * size;
    do {
        char *to = copy->to;
        const char *from = copy->from;
        for (ptrdiff_t at = 0; at < bytes; at = next_piece(at, VECTOR_BYTES, bytes)) {
            vu8 channels[4];
            prefetch_ahead(from + at * pitch, pitch * VECTOR_BYTES);
            vu8_load_separated(from + at * pitch, pitch, size, channels);
            UNROLLED
            for (int way = 0; way < ways; way++)
                put_vector(to + way * row_pitch + at, channels[way], streams);
        }
        for (int way = 0; way < ways && ways < pitch; way++)
            memcpy(to + way * row_pitch + bytes, from + bytes * pitch + way * size, (size_t)size);
    } while (copy_advance(copy, ROWS + 1));
}

/* `bytes` of each channel, at least a vector. With `from_pixels`, the first row holds three. */
SIMD_INLINE void interleave_rows(char *to, const char *const rows[], ptrdiff_t bytes, int ways,
                                 bool from_pixels, int size, bool streams)
{
    for (ptrdiff_t at = 0; at < bytes; at = next_piece(at, VECTOR_BYTES, bytes)) {
        vu8 channels[4];
        if (from_pixels) {
            vu8_load_separated(rows[0] + 3 * at, 3, size, channels);
            channels[3] = vu8_load(rows[1] + at);
        } else {
            UNROLLED
            for (int way = 0; way < ways; way++)
                channels[way] = vu8_load(rows[way] + at);
        }
        put_interleaved(to + at * ways, ways, size, channels, streams);
    }
}

/* The source's ways may be one row, which repeats each element. */
SIMD_INLINE void interleave(struct copy *copy, int ways, int size)
{
    do {
        const char *rows[4];
        UNROLLED
        for (int way = 0; way < ways; way++)
            rows[way] = copy->from + way * copy->axes[COLUMNS].from;
        interleave_rows(copy->to, rows, copy->axes[ROWS].count * size, ways, false, size,
                        copy->streams);
    } while (copy_advance(copy, ROWS + 1));
}

/*
 * Pixels of `pitch` elements to pixels of their first `ways`, with the pixels or the channels or
 * both in reverse: a mirror image, BGR to RGB, RGBA to RGB.
 */
SIMD_INLINE void repack(struct copy *copy, int ways, int pitch, bool mirrors, int size)
{
    const bool streams = copy->streams;
    const bool swaps = copy->axes[COLUMNS].from < 0;
    const ptrdiff_t bytes = (copy->axes[ROWS].count - (ways < pitch)) * size;
    const int step = mirrors ? -pitch : pitch;
    const ptrdiff_t before =
        (mirrors ? (VECTOR_BYTES - size) * pitch : 0) + (swaps ? (ways - 1) * size : 0);
    do {
        char *to = copy->to;
        const char *from = copy->from;
        for (ptrdiff_t at = 0; at < bytes; at = next_piece(at, VECTOR_BYTES, bytes)) {
            vu8 channels[4];
            vu8 arranged[4];
            prefetch_ahead(from + at * step, step * VECTOR_BYTES);
            vu8_load_separated(from - before + at * step, pitch, size, channels);
            UNROLLED
            for (int way = 0; way < ways; way++) {
                vu8 channel = swaps ? channels[ways - 1 - way] : channels[way];
                arranged[way] = mirrors ? vu8_reverse(channel, size) : channel;
            }
            put_interleaved(to + at * ways, ways, size, arranged, streams);
        }
        for (int way = 0; way < ways && ways < pitch; way++) {
            memcpy(to + bytes * ways + way * size,
                   from + bytes * pitch + (swaps ? -way : way) * size, (size_t)size);
        }
    } while (copy_advance(copy, ROWS + 1));
}

SIMD_INLINE bool copy_channels(struct copy *copy, int ways, int size)
{
    const ptrdiff_t lanes = VECTOR_BYTES / size;
    const struct axis columns = copy->axes[COLUMNS];
    const struct axis rows = copy->axes[ROWS];
    bool to_planes = rows.count == ways && rows.from == size && columns.count >= lanes;
    bool to_pixels = columns.count == ways && rows.to == ways * size && rows.count >= lanes;
    bool between_pixels = to_pixels && labs(columns.from) == size;
    if (to_planes && columns.from == ways * size)
        separate(copy, ways, ways, size);
    else if (to_planes && ways == 3 && columns.from == 4 * size && columns.count > lanes)
        separate(copy, 3, 4, size);
    else if (to_pixels && rows.from == size)
        interleave(copy, ways, size);
    else if (between_pixels && rows.from == ways * size)
        repack(copy, ways, ways, false, size);
    else if (between_pixels && ways == 3 && rows.from == -3 * size)
        repack(copy, 3, 3, true, size);
    else if (between_pixels && ways == 3 && rows.from == 4 * size && rows.count > lanes)
        repack(copy, 3, 4, false, size);
    else
        return false;
    return true;
}

SIMD_INLINE bool copy_sized_pixels(struct copy *copy, int size)
{
    return copy_channels(copy, 2, size) || copy_channels(copy, 3, size) ||
           copy_channels(copy, 4, size);
}

bool ISA_SYMBOL(copy_pixels)(struct copy *copy)
{
    if (copy->axes[COLUMNS].to != copy->size)
        return false;
    if (copy->size == 1)
        return copy_sized_pixels(copy, 1);
    return copy->size == 2 ? copy_sized_pixels(copy, 2) : copy_sized_pixels(copy, 4);
}

SIMD_INLINE void merge_sized(const struct merge_job job, int size)
{
    ptrdiff_t bytes = job.pixels * size;
    if (job.piece_count < job.channels)
        interleave_rows(job.to, job.pieces, bytes, 4, true, size, job.streams);
    else if (job.channels == 2)
        interleave_rows(job.to, job.pieces, bytes, 2, false, size, job.streams);
    else if (job.channels == 3)
        interleave_rows(job.to, job.pieces, bytes, 3, false, size, job.streams);
    else
        interleave_rows(job.to, job.pieces, bytes, 4, false, size, job.streams);
}

void ISA_SYMBOL(merge_channels)(const struct merge_job *job)
{
    if (job->size == 1)
        merge_sized(*job, 1);
    else if (job->size == 2)
        merge_sized(*job, 2);
    else
        merge_sized(*job, 4);
}
