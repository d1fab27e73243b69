#include "daemon/compiler/functions/yuv.h"

#include "daemon/compiler/builders.h"
#include "daemon/compiler/estimate.h"
#include "daemon/compiler/functions/resize.h"

#include <math.h>

enum {
    FRAME,
    FORMAT,
    MATRIX,
    RANGE,
};

/* In the order of enum yuv_packing. */
static const char *const formats[] = {"nv12", "nv21", "i420", "yuyv", NULL};
static const char *const matrices[] = {"bt601", "bt709", NULL};
static const char *const ranges[] = {"limited", "full", NULL};

/* The shares of red and of blue in Y, for each of `matrices`. */
static const struct luma_shares {
    double red;
    double blue;
} luma_shares[] = {{0.299, 0.114}, {0.2126, 0.0722}};

static void estimate_rectangle(struct estimate *estimate, const struct node *node,
                               const struct box *box)
{
    const struct yuv_parameters *yuv = node->parameters;
    enum yuv_packing packing = yuv->packing;
    /* An odd start can bring in one more pair of columns, and one more row of chroma. */
    int64_t rows = box->count[0];
    int64_t pairs = box->count[1] / 2 + 1;
    if (pairs > node->shape.size[1] / 2)
        pairs = node->shape.size[1] / 2;

    struct box luma = yuv_box(0, rows, 0, 2 * pairs * yuv_luma_step(packing));
    estimate_fetch(estimate, node->inputs[0], &luma, 1, 1);
    struct box chroma = yuv_box(0, rows / 2 + 1, 0, pairs * yuv_chroma_step(packing));
    if (packing != YUV_YUYV)
        estimate_fetch(estimate, node->inputs[1], &chroma, 1, 1);
    if (packing == YUV_I420)
        estimate_fetch(estimate, node->inputs[1], &chroma, 1, 1);
    estimate_work(estimate, (double)rows * (300 + 4.0 * (double)pairs));
}

static void estimate_yuv(struct estimate *estimate, const struct node *node, const struct box *box)
{
    /* One channel costs as much as all three, and a copy. */
    struct box pixels = yuv_whole_pixels(box);
    double bytes = (double)box_elements(&pixels);
    estimate_workspace(estimate, bytes);
    if (box->count[2] < 3)
        estimate_work(estimate, bytes / 4);

    if (yuv_skips_pixels(box)) {
        struct stepped_resize stepped;
        resize_for_steps(&stepped, node, &pixels);
        stepped.node.type->estimate(estimate, &stepped.node, &stepped.box);
    } else {
        estimate_rectangle(estimate, node, box);
    }
}

static const struct operator_type yuv_operator = {
    .kind = NODE_YUV,
    .name = "yuv_to_rgb",
    .takes_steps = true,
    .estimate = estimate_yuv,
};

static int16_t fixed_factor(double factor)
{
    return (int16_t)(2 * lround(factor * 4096));
}

static struct yuv_matrix make_matrix(struct luma_shares shares, bool full_range)
{
    int16_t black = full_range ? 0 : 16;
    double luma_gain = full_range ? 1 : 255.0 / 219;
    double chroma_gain = full_range ? 1 : 255.0 / 224;
    double red_v = 2 * (1 - shares.red) * chroma_gain;
    double blue_u = 2 * (1 - shares.blue) * chroma_gain;
    double green_share = 1 - shares.red - shares.blue;
    return (struct yuv_matrix){
        .lowest_y = black,
        /* Half a level to round with, and a little to offset products that are rounded down. */
        .bias = (int16_t)lround(((128 - black) * luma_gain + 0.5) * 32 + 0.5),
        .y = fixed_factor(luma_gain),
        .red_v = fixed_factor(red_v),
        .green_u = fixed_factor(-blue_u * shares.blue / green_share),
        .green_v = fixed_factor(-red_v * shares.red / green_share),
        .blue_u = fixed_factor(blue_u),
    };
}

static void check_frame(const struct call *call, const struct node *frame, enum yuv_packing packing)
{
    if (frame->dtype != TD_U8)
        argument_fail(call, FRAME, TD_BAD_TYPE, "must be u8, not %s", td_dtype_name(frame->dtype));
    const struct td_shape *shape = &frame->shape;
    bool fits = packing == YUV_YUYV ? shape->rank == 3 && shape->size[2] == 2
                                    : shape->rank == 2 && shape->size[0] % 3 == 0;
    if (!fits || shape->size[1] % 2 != 0) {
        argument_fail(call, FRAME, TD_BAD_SHAPE, "must be %s for \"%s\", not %s",
                      packing == YUV_YUYV ? "[H, W, 2] with W even"
                                          : "[H*3/2, W] with H and W even",
                      formats[packing], td_shape_format(shape).text);
    }
}

struct value function_yuv_to_rgb(struct call *call)
{
    struct node *frame = argument_tensor(call, FRAME);
    enum yuv_packing packing = argument_choice(call, FORMAT, formats, YUV_NV12);
    struct yuv_parameters yuv = {
        .packing = (int16_t)packing,
        .matrix = make_matrix(luma_shares[argument_choice(call, MATRIX, matrices, 0)],
                              argument_choice(call, RANGE, ranges, 0) == 1),
    };
    check_frame(call, frame, packing);

    int64_t rows = frame->shape.size[0];
    int64_t width = frame->shape.size[1];
    struct node *planes[2] = {frame, frame};
    if (packing == YUV_YUYV)
        planes[0] = build_reshape(call->compiler, frame, &(struct td_shape){2, {rows, 2 * width}});
    if (packing == YUV_I420) {
        planes[1] =
            build_reshape(call->compiler, frame, &(struct td_shape){2, {2 * rows, width / 2}});
    }
    struct node converted = {
        .type = &yuv_operator,
        .dtype = TD_U8,
        .shape = {3, {packing == YUV_YUYV ? rows : rows / 3 * 2, width, 3}},
        .input_count = packing == YUV_YUYV ? 1 : 2,
        .inputs = planes,
        .parameters = &yuv,
        .parameter_bytes = sizeof yuv,
        .packed_axes = 2,
    };
    return value_of_tensor(build_node(call->compiler, &converted));
}
