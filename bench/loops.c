/* Hand-fused loops, for the compiler to vectorise with -O3. */
#include "bench/rivals.h"

#include <string.h>

INLINE float relu(float x)
{
    return x > 0 ? x : 0;
}

INLINE float combine(char arithmetic, float x, float y)
{
    switch (arithmetic) {
    case '+':
        return x + y;
    case '-':
        return x - y;
    case '*':
        return x * y;
    case '/':
        return x / y;
    default:
        return x > y ? x : y;
    }
}

/* Each call has constant choices, and so becomes a loop of its own. */
INLINE void combine_planes(struct part *part, char arithmetic, bool has_relu, bool broadcast)
{
    const float *restrict x = part->work->inputs[0].data;
    const float *restrict y = part->work->inputs[1].data;
    float *restrict out = part->work->output.data;
    size_t plane = plane_elements(part->work);
    struct range channels = share(part, part->work->size.channels);
    for (size_t c = channels.first; c < channels.end; c++) {
#pragma omp simd
        for (size_t i = c * plane; i < (c + 1) * plane; i++) {
            float result = combine(arithmetic, x[i], broadcast ? y[c] : y[i]);
            out[i] = has_relu ? relu(result) : result;
        }
    }
}

INLINE void combine_four_ways(struct part *part, char arithmetic)
{
    const struct row *row = part->work->row;
    bool broadcast = row->inputs[1].form == PER_CHANNEL;
    if (row->relu && broadcast)
        combine_planes(part, arithmetic, true, true);
    else if (row->relu)
        combine_planes(part, arithmetic, true, false);
    else if (broadcast)
        combine_planes(part, arithmetic, false, true);
    else
        combine_planes(part, arithmetic, false, false);
}

INLINE void binary(struct part *part)
{
    static const char symbols[] = {'+', '-', '*', '/', '>'};
#pragma GCC unroll 5
    for (size_t i = 0; i < COUNT(symbols); i++) {
        if (part->work->row->arithmetic == symbols[i])
            combine_four_ways(part, symbols[i]);
    }
}

INLINE void multiply_i32(struct part *part)
{
    const int32_t *restrict x = part->work->inputs[0].data;
    const int32_t *restrict y = part->work->inputs[1].data;
    int32_t *restrict out = part->work->output.data;
    struct range range = share_elements(part);
    for (size_t i = range.first; i < range.end; i++)
        out[i] = x[i] * y[i];
}

INLINE void rectify(struct part *part)
{
    const float *restrict x = part->work->inputs[0].data;
    float *restrict out = part->work->output.data;
    struct range range = share_elements(part);
    for (size_t i = range.first; i < range.end; i++)
        out[i] = relu(x[i]);
}

INLINE void prelu(struct part *part)
{
    const float *restrict x = part->work->inputs[0].data;
    const float *slopes = part->work->inputs[1].data;
    float *restrict out = part->work->output.data;
    size_t plane = plane_elements(part->work);
    struct range channels = share(part, part->work->size.channels);
    for (size_t c = channels.first; c < channels.end; c++) {
        float slope = slopes[c];
        for (size_t i = c * plane; i < (c + 1) * plane; i++)
            out[i] = x[i] < 0 ? x[i] * slope : x[i];
    }
}

INLINE void residual(struct part *part)
{
    const float *restrict x = part->work->inputs[0].data;
    const float *gains = part->work->inputs[1].data;
    const float *biases = part->work->inputs[2].data;
    const float *restrict residual = part->work->inputs[3].data;
    float *restrict out = part->work->output.data;
    size_t plane = plane_elements(part->work);
    struct range channels = share(part, part->work->size.channels);
    for (size_t c = channels.first; c < channels.end; c++) {
        float gain = gains[c];
        float bias = biases[c];
        for (size_t i = c * plane; i < (c + 1) * plane; i++)
            out[i] = relu(x[i] * gain + bias + residual[i]);
    }
}

/* The constants are repeated, so that whole vectors need no shuffling. */
INLINE void normalise(struct part *part)
{
    enum {
        REPEATED = 3 * 64
    };
    const struct work *work = part->work;
    const uint8_t *restrict x = work->inputs[0].data;
    float *restrict out = work->output.data;
    float mean[REPEATED];
    float scale[REPEATED];
    for (int i = 0; i < REPEATED; i++) {
        mean[i] = ((const float *)work->inputs[1].data)[i % 3];
        scale[i] = ((const float *)work->inputs[2].data)[i % 3];
    }
    struct range pixels = share(part, work->size.frame_height * work->size.frame_width);
    size_t at = 3 * pixels.first;
    for (; at + REPEATED <= 3 * pixels.end; at += REPEATED) {
#pragma omp simd
        for (size_t i = 0; i < REPEATED; i++)
            out[at + i] = ((float)x[at + i] - mean[i]) * scale[i];
    }
    for (; at < 3 * pixels.end; at++)
        out[at] = ((float)x[at] - mean[at % 3]) * scale[at % 3];
}

INLINE void normalise_to_planes(struct part *part)
{
    const struct work *work = part->work;
    const uint8_t *restrict x = work->inputs[0].data;
    float *restrict out = work->output.data;
    float mean[3];
    float scale[3];
    memcpy(mean, work->inputs[1].data, sizeof mean);
    memcpy(scale, work->inputs[2].data, sizeof scale);
    size_t plane = (size_t)(work->size.frame_height * work->size.frame_width);
    struct range pixels = share(part, (int64_t)plane);
#pragma GCC ivdep
    for (size_t i = pixels.first; i < pixels.end; i++) {
        for (size_t c = 0; c < 3; c++)
            out[c * plane + i] = ((float)x[3 * i + c] - mean[c]) * scale[c];
    }
}

static void run_gamma(struct part *part)
{
    const float *x = part->work->inputs[0].data;
    float *out = part->work->output.data;
    struct gamma_curve curve = gamma_curve(part->work);
    struct range range = share_elements(part);
    for (size_t i = range.first; i < range.end; i++)
        out[i] = gamma_of_one(x[i], curve);
}

static gamma_loop *find_fused_gamma(const char *isa)
{
#ifdef __x86_64__
    if (strcmp(isa, "avx512") == 0)
        return fused_gamma_avx512;
    if (strcmp(isa, "avx2") == 0)
        return fused_gamma_avx2;
#elif defined(__aarch64__) || defined(__arm__)
    if (strcmp(isa, "neon") == 0)
        return fused_gamma_neon;
#endif
    return fused_gamma_generic;
}

static void run_fused_gamma(struct part *part)
{
    const struct work *work = part->work;
    const float *x = work->inputs[0].data;
    float *out = work->output.data;
    struct range range = share_elements(part);
    find_fused_gamma(work->isa)(out + range.first, x + range.first, range.end - range.first,
                                gamma_curve(work));
}

INLINE int8_t max3(int8_t a, int8_t b, int8_t c)
{
    int8_t larger = (int8_t)(a > b ? a : b);
    return (int8_t)(larger > c ? larger : c);
}

INLINE int8_t window_max(const int8_t *const lines[3], size_t left, size_t middle, size_t right)
{
    return max3(max3(lines[0][left], lines[0][middle], lines[0][right]),
                max3(lines[1][left], lines[1][middle], lines[1][right]),
                max3(lines[2][left], lines[2][middle], lines[2][right]));
}

/* At a border, repeating the edge gives the same maximum as padding does. */
INLINE void pool_planes(struct part *part, size_t stride)
{
    const struct work *work = part->work;
    size_t height = (size_t)work->size.height;
    size_t width = (size_t)work->size.width;
    size_t out_height = (size_t)work->output.shape[1];
    size_t out_width = (size_t)work->output.shape[2];
    size_t last = (out_width - 1) * stride;
    struct range channels = share(part, work->size.channels);
    int8_t *restrict out = (int8_t *)work->output.data + channels.first * out_height * out_width;
    for (size_t c = channels.first; c < channels.end; c++) {
        for (size_t y = 0; y < height; y += stride, out += out_width) {
            const int8_t *line = (const int8_t *)work->inputs[0].data + (c * height + y) * width;
            const int8_t *lines[3] = {y > 0 ? line - width : line, line,
                                      y + 1 < height ? line + width : line};
            out[0] = window_max(lines, 0, 0, width > 1);
#pragma GCC ivdep
            for (size_t x = 1; x + 1 < out_width; x++)
                out[x] = window_max(lines, x * stride - 1, x * stride, x * stride + 1);
            out[out_width - 1] =
                window_max(lines, last - (last > 0), last, last + (last + 1 < width));
        }
    }
}

INLINE void maxpool(struct part *part)
{
    if (part->work->row->stride == 1)
        pool_planes(part, 1);
    else
        pool_planes(part, 2);
}

VECTORISED(binary)
VECTORISED(multiply_i32)
VECTORISED(rectify)
VECTORISED(prelu)
VECTORISED(residual)
VECTORISED(normalise)
VECTORISED(normalise_to_planes)
VECTORISED(maxpool)

const struct rival loop_binary = {"loop", run_binary, .role = LIMIT};
const struct rival loop_multiply_i32 = {"loop", run_multiply_i32, .role = LIMIT};
const struct rival loop_relu = {"loop", run_rectify, .role = LIMIT};
const struct rival loop_prelu = {"loop", run_prelu, .role = LIMIT};
const struct rival loop_residual = {"loop", run_residual, .role = LIMIT};
const struct rival loop_normalise = {"loop", run_normalise, .role = LIMIT};
const struct rival loop_normalise_to_planes = {"loop", run_normalise_to_planes, .role = LIMIT};
const struct rival loop_gamma = {"plain C", .run = run_gamma};
const struct rival loop_fused_gamma = {"loop", run_fused_gamma, .role = LIMIT};
const struct rival loop_maxpool = {"loop", run_maxpool, .role = LIMIT};
