#include "tests/kernels/harness.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

enum format {
    NV12,
    NV21,
    I420,
    YUYV,
    FORMAT_COUNT,
};

/* A frame, and a crop of its colours. */
struct example {
    enum format format;
    bool bt709;
    bool full;
    int64_t height;
    int64_t width;
    int64_t start[3];
    int64_t step[3];
    struct td_shape crop;
    struct tensor frame;
    char text[200];
};

/* Y, U and V. */
static void read_samples(const struct example *e, int64_t row, int64_t column, double yuv[3])
{
    int64_t pixel = row * e->width + column;
    int64_t pixels = e->height * e->width;
    int64_t pair = pixels + row / 2 * e->width + column / 2 * 2;
    int64_t planar = pixels + row / 2 * (e->width / 2) + column / 2;
    const int64_t indices[FORMAT_COUNT][3] = {
        [NV12] = {pixel, pair, pair + 1},
        [NV21] = {pixel, pair + 1, pair},
        [I420] = {pixel, planar, planar + pixels / 4},
        [YUYV] = {2 * pixel, pixel / 2 * 4 + 1, pixel / 2 * 4 + 3},
    };
    for (int i = 0; i < 3; i++)
        yuv[i] = tensor_get(&e->frame, indices[e->format][i]);
}

static double reference(const struct example *e, int64_t row, int64_t column, int64_t channel)
{
    double yuv[3];
    read_samples(e, row, column, yuv);
    double y = e->full ? yuv[0] : fmax(yuv[0] - 16, 0) * 255 / 219;
    double u = (yuv[1] - 128) * (e->full ? 1 : 255.0 / 224);
    double v = (yuv[2] - 128) * (e->full ? 1 : 255.0 / 224);
    double kr = e->bt709 ? 0.2126 : 0.299;
    double kb = e->bt709 ? 0.0722 : 0.114;
    double red = y + 2 * (1 - kr) * v;
    double blue = y + 2 * (1 - kb) * u;
    double rgb[] = {red, (y - kr * red - kb * blue) / (1 - kr - kb), blue};
    return fmin(fmax(rgb[channel], 0), 255);
}

/* Unless `any_view`, the slice has a step of 1, or is all the channels in either order. */
static void choose_slice(struct example *e, uint64_t *random, int axis, int64_t size, bool any_view,
                         char text[40])
{
    bool crops = (axis < 2 || any_view) && random_between(random, 0, 2);
    int64_t start = crops ? random_between(random, 0, size / 2) : 0;
    int64_t step = crops && any_view ? random_between(random, 1, 5) : 1;
    int64_t count = (size - start + step - 1) / step;
    if (crops && random_between(random, 0, 1))
        count = random_between(random, 1, count);
    bool reverses = (axis == 2 || any_view) && random_between(random, 0, 3) == 0;
    if (reverses) {
        start += (count - 1) * step;
        step = -step;
    }
    /* A negative stop would count from the end. */
    int64_t stop = start + count * step;
    snprintf(text, 40, "%d:%d:%d", (int)start, (int)(stop < 0 ? -size - 1 : stop), (int)step);
    e->start[axis] = start;
    e->step[axis] = step;
    e->crop.size[axis] = count;
}

static struct example random_example(uint64_t *random, int64_t most_rows, int64_t most_columns,
                                     bool any_view)
{
    static const char *const formats[] = {"nv12", "nv21", "i420", "yuyv"};
    struct example e = {.crop.rank = 3};
    e.format = (enum format)random_between(random, 0, FORMAT_COUNT - 1);
    e.bt709 = random_between(random, 0, 1);
    e.full = random_between(random, 0, 1);
    e.height = e.format == YUYV ? random_between(random, 1, most_rows)
                                : 2 * random_between(random, 1, most_rows / 2);
    e.width = 2 * random_between(random, 1, most_columns / 2);
    struct td_shape shape = e.format == YUYV ? (struct td_shape){3, {e.height, e.width, 2}}
                                             : (struct td_shape){2, {e.height * 3 / 2, e.width}};
    e.frame = tensor_new(random, "f", TD_U8, shape,
                         random_between(random, 0, 2) ? STRIDES_DENSE : STRIDES_RANDOM);
    tensor_randomise(&e.frame, random, false);

    char slices[3][40];
    choose_slice(&e, random, 0, e.height, any_view, slices[0]);
    choose_slice(&e, random, 1, e.width, any_view, slices[1]);
    choose_slice(&e, random, 2, 3, any_view, slices[2]);
    snprintf(e.text, sizeof e.text, "yuv_to_rgb(%s, '%s', '%s', '%s')[%s, %s, %s]",
             random_between(random, 0, 3) ? "f" : "max(f, 0)", formats[e.format],
             e.bt709 ? "bt709" : "bt601", e.full ? "full" : "limited", slices[0], slices[1],
             slices[2]);
    return e;
}

static void expect_same(const struct tensor *a, const struct tensor *b, const char *program,
                        const char *isa)
{
    for (int64_t i = 0; i < td_shape_elements(&a->view.layout.shape); i++) {
        if (tensor_get(a, i) != tensor_get(b, i))
            cr_assert_fail("%s on %s: element %d differs", program, isa, (int)i);
    }
}

/* Every instruction set must give `expected`. */
static void expect_everywhere(uint64_t *random, const char *program, const struct tensor *frame,
                              const struct tensor *expected)
{
    const struct kernels *kernels;
    for (int i = 0; (kernels = kernels_available(i)); i++) {
        struct tensor y = tensor_new(random, "out", TD_U8, expected->view.layout.shape,
                                     random_between(random, 0, 2) ? STRIDES_DENSE : STRIDES_RANDOM);
        run_program(kernels, program, frame, 1, &y);
        expect_same(&y, expected, program, kernels->name);
        tensor_free(&y);
    }
}

Test(yuv, any_crop_follows_the_formula)
{
    uint64_t random = 1;
    for (int i = 0; i < 600; i++) {
        struct example e = random_example(&random, 8, i % 2 ? 300 : 70, i % 3 == 0);
        struct tensor rgb = tensor_new(&random, "out", TD_U8, e.crop, STRIDES_DENSE);
        run_program(kernels_available(0), e.text, &e.frame, 1, &rgb);
        for (int64_t j = 0; j < td_shape_elements(&e.crop); j++) {
            int64_t pixel = j / e.crop.size[2];
            double expected = reference(&e, e.start[0] + pixel / e.crop.size[1] * e.step[0],
                                        e.start[1] + pixel % e.crop.size[1] * e.step[1],
                                        e.start[2] + j % e.crop.size[2] * e.step[2]);
            if (fabs(tensor_get(&rgb, j) - expected) > 0.62)
                cr_assert_fail("%s: element %d is %g, not %g", e.text, (int)j, tensor_get(&rgb, j),
                               expected);
        }
        expect_everywhere(&random, e.text, &e.frame, &rgb);
        tensor_free(&rgb);
        tensor_free(&e.frame);
    }
}

Test(yuv, resizing_in_the_same_program_changes_no_bit)
{
    static const char *const modes[] = {"linear", "linear", "nearest", "area"};
    uint64_t random = 2;
    for (int i = 0; i < 400; i++) {
        struct example e = random_example(&random, 16, i % 50 ? 700 : 12000, i % 7 == 0);
        struct tensor rgb = tensor_new(&random, "out", TD_U8, e.crop, STRIDES_DENSE);
        run_program(kernels_available(0), e.text, &e.frame, 1, &rgb);
        rgb.name = "rgb";

        struct td_shape shape = e.crop;
        int64_t factor = random_between(&random, 1, 7);
        for (int axis = 0; axis < 2; axis++)
            shape.size[axis] = (shape.size[axis] - 1) / factor + (i % 3 ? 1 : 2);
        char programs[2][280];
        for (int fused = 0; fused < 2; fused++) {
            snprintf(programs[fused], sizeof programs[fused],
                     "resize(%s, [%d, %d], \"%s\", \"hwc\")", fused ? e.text : "rgb",
                     (int)shape.size[0], (int)shape.size[1], modes[i % 4]);
        }
        struct tensor expected = tensor_new(&random, "out", TD_U8, shape, STRIDES_DENSE);
        run_program(kernels_available(0), programs[0], &rgb, 1, &expected);
        expect_everywhere(&random, programs[1], &e.frame, &expected);
        tensor_free(&expected);
        tensor_free(&rgb);
        tensor_free(&e.frame);
    }
}
