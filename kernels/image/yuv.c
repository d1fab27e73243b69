/*
 * YUV to RGB in 16-bit lanes, with 5 bits of fraction: within 0.1 of a level before rounding.
 *
 * Even and odd pixels are computed apart. Each lane then lines up with its chroma sample, so the
 * chroma is multiplied once for two pixels and never shuffled. Samples are centred on 128 and
 * moved to the top of their lane, where one high multiply scales them.
 */
#include "kernels/image/internal.h"

struct factors {
    vu8 lowest_y;
    vi16 bias;
    vi16 y;
    vi16 red_v;
    vi16 green_u;
    vi16 green_v;
    vi16 blue_u;
};

/* For the even pixels and the odd ones. */
struct samples {
    vi16 y[2];
    vi16 u[2];
    vi16 v[2];
};

SIMD_INLINE void split_centred(vu8 bytes, vi16 *even, vi16 *odd)
{
    vu16 pairs = (vu16)(bytes ^ 128);
    *even = (vi16)(pairs << 8);
    *odd = (vi16)(pairs & 0xff00);
}

SIMD_INLINE vi16 load_centred_half(const uint8_t *from, ptrdiff_t pixels)
{
    vu8 copy;
    if (pixels < LANES_8) {
        copy = vu8_load_partial(from, (size_t)(pixels + 1) / 2);
        from = (const uint8_t *)&copy;
    }
    return (vi16)(((vu16)vi16_load_u8(from) << 8) ^ 0x8000);
}

/* Reads `pixels`, up to a vector's worth, from pixel `at`. Only YUV_444 may have odd ones. */
SIMD_INLINE struct samples load_samples(struct yuv_row row, ptrdiff_t at, ptrdiff_t pixels,
                                        vu8 lowest_y)
{
    struct samples samples;
    vu8 planes[2] = {{0}};
    if (row.packing == YUV_YUYV) {
        const uint8_t *from = row.y + 2 * at;
        vu8 rest = {0};
        if (pixels > LANES_16)
            rest = load_at_most(from + VECTOR_BYTES, 2 * pixels - VECTOR_BYTES);
        vu8_unzip(load_at_most(from, 2 * pixels), rest, 1, planes);
    } else {
        planes[0] = load_at_most(row.y + at, pixels);
    }
    split_centred(vu8_max(planes[0], lowest_y), &samples.y[0], &samples.y[1]);

    switch (row.packing) {
    case YUV_NV12:
        split_centred(load_at_most(row.u + at, pixels), samples.u, samples.v);
        break;
    case YUV_NV21:
        split_centred(load_at_most(row.v + at, pixels), samples.v, samples.u);
        break;
    case YUV_I420:
        samples.u[0] = load_centred_half(row.u + at / 2, pixels);
        samples.v[0] = load_centred_half(row.v + at / 2, pixels);
        break;
    case YUV_YUYV:
        split_centred(planes[1], samples.u, samples.v);
        break;
    default:
        split_centred(load_at_most(row.u + at, pixels), &samples.u[0], &samples.u[1]);
        split_centred(load_at_most(row.v + at, pixels), &samples.v[0], &samples.v[1]);
        return samples;
    }
    samples.u[1] = samples.u[0];
    samples.v[1] = samples.v[0];
    return samples;
}

SIMD_INLINE void convert_vector(uint8_t *to, struct yuv_row row, ptrdiff_t at, ptrdiff_t pixels,
                                const struct factors *factors)
{
    struct samples samples = load_samples(row, at, pixels, factors->lowest_y);
    vi16 red[2];
    vi16 green[2];
    vi16 blue[2];
    UNROLLED
    for (int odd = 0; odd < 2; odd++) {
        vi16 grey = vi16_multiply_high(samples.y[odd], factors->y) + factors->bias;
        red[odd] = grey + vi16_multiply_high(samples.v[odd], factors->red_v);
        green[odd] = grey + (vi16_multiply_high(samples.u[odd], factors->green_u) +
                             vi16_multiply_high(samples.v[odd], factors->green_v));
        blue[odd] = grey + vi16_multiply_high(samples.u[odd], factors->blue_u);
    }
    vu8 rgb[3] = {vu8_weave_q5(red[0], red[1]), vu8_weave_q5(green[0], green[1]),
                  vu8_weave_q5(blue[0], blue[1])};
    vu8_store_interleaved3(to, 1, rgb);
}

/* The rows of a crop end before hardware has learnt to follow them. */
SIMD_INLINE void prefetch_later_row(struct yuv_row row, ptrdiff_t at)
{
    if (row.packing != YUV_444)
        prefetch_if_wide(row.y + row.luma_ahead + (row.packing == YUV_YUYV ? 2 * at : at));
    if (row.packing == YUV_NV12 || row.packing == YUV_NV21)
        prefetch_if_wide(row.u + row.chroma_ahead + at);
}

SIMD_INLINE void convert_vectors(uint8_t *to, struct yuv_row row, enum yuv_packing packing,
                                 ptrdiff_t first, ptrdiff_t count, struct factors factors)
{
    row.packing = packing;
    ptrdiff_t end = first + count;
    ptrdiff_t at = first;
    for (;;) {
        do {
            prefetch_later_row(row, at);
            convert_vector(to, row, at, LANES_8, &factors);
            at += LANES_8;
            to += 3 * LANES_8;
        } while (at <= end - LANES_8);
        if (at == end)
            return;
        /* The last vector overlaps the one before. */
        to -= 3 * (at + LANES_8 - end);
        at = end - LANES_8;
    }
}

/*
 * Up to a vector of pixels, from any one. All before `end` can be read, and a whole vector of them
 * loads quicker than a part.
 */
static void convert_few(uint8_t *to, const struct yuv_row *row, ptrdiff_t first, ptrdiff_t count,
                        ptrdiff_t end, const struct factors *factors)
{
    uint8_t rgb[3 * VECTOR_BYTES];
    ptrdiff_t at = piece_start(first - first % 2, LANES_8, end);
    convert_vector(rgb, *row, at, end < LANES_8 ? end : LANES_8, factors);
    memcpy(to, rgb + 3 * (first - at), 3 * (size_t)count);
}

void ISA_SYMBOL(image_yuv_to_rgb)(uint8_t *to, const struct yuv_row *row,
                                  const struct yuv_matrix *matrix, int skip, ptrdiff_t count)
{
    struct factors factors = {
        vu8_splat((uint8_t)matrix->lowest_y),
        vi16_splat(matrix->bias),
        vi16_splat(matrix->y),
        vi16_splat(matrix->red_v),
        vi16_splat(matrix->green_u),
        vi16_splat(matrix->green_v),
        vi16_splat(matrix->blue_u),
    };
    bool has_pairs = row->packing != YUV_444;
    ptrdiff_t end = skip + count + (has_pairs ? (skip + count) % 2 : 0);
    if (end <= LANES_8) {
        convert_few(to, row, skip, count, end, &factors);
        return;
    }
    if (skip) {
        convert_few(to, row, 1, 1, end, &factors);
        to += 3;
        count--;
    }
    ptrdiff_t first = 2 * (ptrdiff_t)skip;
    if (count < LANES_8) {
        convert_few(to, row, first, count, end, &factors);
        return;
    }
    if (has_pairs && count % 2) {
        count--;
        convert_few(to + 3 * count, row, first + count, 1, end, &factors);
    }

    switch (row->packing) {
    case YUV_NV12:
        convert_vectors(to, *row, YUV_NV12, first, count, factors);
        break;
    case YUV_NV21:
        convert_vectors(to, *row, YUV_NV21, first, count, factors);
        break;
    case YUV_I420:
        convert_vectors(to, *row, YUV_I420, first, count, factors);
        break;
    case YUV_YUYV:
        convert_vectors(to, *row, YUV_YUYV, first, count, factors);
        break;
    case YUV_444:
        convert_vectors(to, *row, YUV_444, first, count, factors);
        break;
    }
}
