#include "daemon/exec/operators/yuv.h"

#include "daemon/compiler/functions/resize.h"

static const uint8_t *fetch_plane(struct evaluation *evaluation, const struct node *plane,
                                  const struct box *box, ptrdiff_t *pitch)
{
    struct view view = evaluate_fetch(evaluation, plane, box, 1);
    *pitch = view_pitch(&view, 0);
    return (const uint8_t *)view.data;
}

struct yuv_strip yuv_fetch(struct evaluation *evaluation, const struct node *node,
                           const struct box *box)
{
    const struct yuv_parameters *yuv = node->parameters;
    enum yuv_packing packing = yuv->packing;
    int64_t top = box->start[0];
    int64_t first_pair = box->start[1] / 2;
    int64_t pairs = (box->start[1] + box->count[1] + 1) / 2 - first_pair;
    struct yuv_strip strip = {.first.packing = packing, .starts_odd = top % 2};

    int pair_bytes = 2 * yuv_luma_step(packing);
    struct box luma = yuv_box(top, box->count[0], first_pair * pair_bytes, pairs * pair_bytes);
    strip.first.y = fetch_plane(evaluation, node->inputs[0], &luma, &strip.luma_pitch);
    if (packing == YUV_YUYV) {
        strip.first.u = strip.first.y + 1;
        strip.first.v = strip.first.y + 3;
        strip.chroma_pitch = strip.luma_pitch;
        return strip;
    }

    int64_t height = node->shape.size[0];
    int step = yuv_chroma_step(packing);
    struct box chroma =
        yuv_box(top / 2 + (packing == YUV_I420 ? 2 * height : height),
                (top + box->count[0] + 1) / 2 - top / 2, first_pair * step, pairs * step);
    const uint8_t *first = fetch_plane(evaluation, node->inputs[1], &chroma, &strip.chroma_pitch);
    strip.first.u = packing == YUV_NV21 ? first + 1 : first;
    strip.first.v = packing == YUV_NV12 ? first + 1 : first;
    if (packing == YUV_I420) {
        chroma.start[0] += height / 2;
        strip.first.v = fetch_plane(evaluation, node->inputs[1], &chroma, &strip.chroma_pitch);
    }
    return strip;
}

static void convert_rectangle(struct evaluation *evaluation, const struct node *node,
                              const struct box *box, const struct view *result)
{
    const struct yuv_parameters *yuv = node->parameters;
    struct yuv_strip strip = yuv_fetch(evaluation, node, box);
    strip.first.luma_ahead = 2 * strip.luma_pitch;
    strip.first.chroma_ahead = strip.chroma_pitch;
    ptrdiff_t pitch = view_pitch(result, 0);
    for (ptrdiff_t row = 0; row < box->count[0]; row++) {
        struct yuv_row samples = yuv_strip_row(&strip, row);
        evaluation->kernels->image->yuv_to_rgb((uint8_t *)result->data + row * pitch, &samples,
                                               &yuv->matrix, (int)(box->start[1] % 2),
                                               (ptrdiff_t)box->count[1]);
    }
}

void evaluate_yuv(struct evaluation *evaluation, const struct node *node, const struct box *box,
                  const struct view *result)
{
    if (box->count[2] < 3) {
        struct box pixels = yuv_whole_pixels(box);
        struct td_shape shape = box_shape(&pixels);
        struct view rgb = workspace_view(evaluation, TD_U8, &shape);
        evaluate_yuv(evaluation, node, &pixels, &rgb);
        struct view wanted = view_slice(rgb, 2, box->start[2], box->count[2]);
        wanted.layout.stride[2] = box->step[2];
        evaluation->kernels->copy(result, &wanted);
    } else if (yuv_skips_pixels(box)) {
        struct stepped_resize stepped;
        resize_for_steps(&stepped, node, box);
        evaluate_resize(evaluation, &stepped.node, &stepped.box, result);
    } else {
        convert_rectangle(evaluation, node, box, result);
    }
}
