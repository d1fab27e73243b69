/* Shared memory, adopted memfds, and copies of ordinary memory. */
#include "tests/client/fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SIDE = 6,
    CUBE = SIDE * SIDE * SIDE,
    MIB_OF_FLOATS = 256 * 1024,
};

struct view {
    int64_t offset;
    int64_t strides[3];
};

/* A random permutation of a cube's axes, each sliced with a step and perhaps reversed. */
static struct view random_view(const int64_t *shape, bool may_broadcast, unsigned *seed)
{
    const int64_t cube_strides[] = {SIDE * SIDE, SIDE, 1};
    int rotation = rand_r(seed) % 3;
    struct view view = {0};
    for (int axis = 0; axis < 3; axis++) {
        int64_t step = shape[axis] <= SIDE / 2 ? 1 + rand_r(seed) % 2 : 1;
        int64_t stride = step * cube_strides[(axis + rotation) % 3];
        if (rand_r(seed) % 4 == 0) {
            view.offset += (shape[axis] - 1) * stride;
            stride = -stride;
        }
        view.strides[axis] = may_broadcast && rand_r(seed) % 5 == 0 ? 0 : stride;
    }
    return view;
}

static int64_t place(const struct view *view, const int64_t *shape, int64_t index)
{
    return view->offset + index / (shape[1] * shape[2]) * view->strides[0] +
           index / shape[2] % shape[1] * view->strides[1] + index % shape[2] * view->strides[2];
}

CLIENT_TEST(memory, strided_views_move_only_their_own_elements)
{
    static const size_t sizes[] = {4, 4, 2, 2, 1, 1};
    unsigned char ordinary[2][CUBE * 4];
    unsigned char *shared = tensord_alloc(td, sizeof ordinary);
    unsigned seed = 1;
    for (int round = 0; round < 600; round++) {
        unsigned char *x = round & 1 ? shared : ordinary[0];
        unsigned char *y = round & 2 ? shared + sizeof ordinary[0] : ordinary[1];
        tensord_dtype dtype = TENSORD_DTYPE_I32 + rand_r(&seed) % 5;
        size_t size = sizes[dtype];
        int64_t shape[3];
        for (int axis = 0; axis < 3; axis++)
            shape[axis] = rand_r(&seed) % 3 ? 1 + rand_r(&seed) % SIDE : SIDE;
        struct view from = random_view(shape, true, &seed);
        struct view to = random_view(shape, false, &seed);

        unsigned char expected[sizeof ordinary[0]];
        for (size_t i = 0; i < sizeof expected; i++) {
            x[i] = (unsigned char)rand_r(&seed);
            y[i] = expected[i] = (unsigned char)rand_r(&seed);
        }
        for (int64_t i = 0; i < shape[0] * shape[1] * shape[2]; i++)
            memcpy(expected + place(&to, shape, i) * size, x + place(&from, shape, i) * size, size);

        tensord_tensor in = tensord_describe("x", dtype, x + from.offset * size, 3, shape);
        tensord_tensor out = tensord_describe("y", dtype, y + to.offset * size, 3, shape);
        in.strides = from.strides;
        out.strides = to.strides;
        REQUIRE_OK(tensord_run(td, "y = x", &in, 1, &out, 1));
        cr_assert_eq(memcmp(y, expected, sizeof expected), 0, "round %d", round);
    }
}

CLIENT_TEST(memory, ordinary_outputs_may_interleave_but_not_overlap)
{
    const char *program = "a = x; b = -x";
    const int64_t every_other[] = {2};
    float y[4] = {0};
    tensord_tensor in = TENSORD_F32("x", ((float[]){1, 2}), 2);
    tensord_tensor out[] = {tensord_strided(TENSORD_F32("a", y, 2), every_other),
                            tensord_strided(TENSORD_F32("b", y + 1, 2), every_other)};
    REQUIRE_OK(tensord_run(td, program, &in, 1, out, 2));

    out[1].strides = NULL;
    REQUIRE_STATUS(tensord_run(td, program, &in, 1, out, 2), TENSORD_OVERLAP);
    out[0].strides = (int64_t[]){0};
    REQUIRE_STATUS(tensord_run(td, program, &in, 1, out, 1), TENSORD_OVERLAP);
    require_error_has("itself");
    require_floats(y, (float[]){1, -1, 2, -2}, 4);
}

CLIENT_TEST(memory, large_ordinary_tensors_reuse_one_memfd)
{
    const int count = 20 * MIB_OF_FLOATS;
    float *x = calloc(count, sizeof *x);
    int descriptors = open_descriptors();
    REQUIRE_OK(increment(x, x, 1));
    for (int round = 0; round < 3; round++)
        REQUIRE_OK(increment(x, x, count));
    cr_assert_eq(open_descriptors(), descriptors + 1);
    cr_assert(x[0] == 4 && x[1] == 3 && x[count - 1] == 3);
    free(x);
}

static int memfd_with(const float *values, size_t size, int seals)
{
    int fd = memfd_create("test", MFD_ALLOW_SEALING | MFD_CLOEXEC);
    cr_assert_eq(write(fd, values, size), (ssize_t)size);
    cr_assert_eq(fcntl(fd, F_ADD_SEALS, seals), 0);
    return fd;
}

CLIENT_TEST(memory, an_adopted_memfd_is_worked_on_in_place)
{
    float values[] = {1, 2};
    int fd = memfd_with(values, sizeof values, F_SEAL_SHRINK);
    float *adopted = tensord_adopt(td, fd);
    REQUIRE_OK(increment(adopted, adopted, 2));
    tensord_free(td, adopted);
    cr_assert_eq(pread(fd, values, sizeof values, 0), sizeof values);
    require_floats(values, (float[]){2, 3}, 2);
    close(fd);
}

CLIENT_TEST(memory, a_write_sealed_memfd_is_only_an_input)
{
    float values[] = {1, 2};
    int fd = memfd_with(values, sizeof values, F_SEAL_SHRINK | F_SEAL_WRITE);
    float *adopted = tensord_adopt(td, fd);
    close(fd);
    REQUIRE_OK(increment(adopted, values, 2));
    require_floats(values, (float[]){2, 3}, 2);
    REQUIRE_STATUS(increment(values, adopted, 2), TENSORD_BAD_BUFFER);
}

CLIENT_TEST(memory, refuses_to_adopt_what_could_shrink)
{
    int fd = memfd_with((float[]){1}, sizeof(float), 0);
    cr_assert_null(tensord_adopt(td, fd));
    require_error_has("F_SEAL_SHRINK");
    close(fd);
    cr_assert_null(tensord_adopt(td, fd));
    cr_assert_eq(tensord_error_status(td), TENSORD_BAD_BUFFER);
}

CLIENT_TEST(memory, freeing_returns_the_quota)
{
    fixture_restart_with("--limit connection_buffers=2");
    float ordinary = 0;
    REQUIRE_OK(increment(&ordinary, &ordinary, 1));
    float *first = shared_floats(1);
    /* The idle staging buffer makes way. */
    shared_floats(1);
    cr_assert_null(tensord_alloc(td, 1));
    require_error_has("connection_buffers");
    REQUIRE_STATUS(increment(&ordinary, &ordinary, 1), TENSORD_LIMIT);
    tensord_free(td, first);
    shared_floats(1);
}

CLIENT_TEST(memory, freed_bytes_can_be_taken_again_at_once)
{
    fixture_restart_with("--limit connection_mapped_bytes=10M");
    for (int round = 0; round < 20; round++) {
        float *x = shared_floats(8 * MIB_OF_FLOATS);
        REQUIRE_OK(increment(x, x, 8 * MIB_OF_FLOATS));
        tensord_free(td, x);
    }
}

CLIENT_TEST(memory, impossible_sizes_fail_without_a_signal)
{
    fixture_restart_with("--limit connection_mapped_bytes=1M");
    cr_assert_null(tensord_alloc(td, SIZE_MAX));
    cr_assert_null(tensord_alloc(td, PTRDIFF_MAX / 2));
    cr_assert_eq(tensord_error_status(td), TENSORD_LIMIT);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max});
    void *memory = tensord_alloc(td, 4097);
    setrlimit(RLIMIT_FSIZE, &usual);
    cr_assert_null(memory);
    cr_assert_eq(tensord_error_status(td), TENSORD_SYSTEM_ERROR);
}

CLIENT_TEST(memory, a_pipeline_waits_for_staging_at_its_quota)
{
    enum {
        DEPTH = 12
    };
    fixture_restart_with("--limit connection_mapped_bytes=5M");
    float *x = calloc(DEPTH * MIB_OF_FLOATS, sizeof *x);
    tensord_job jobs[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        float *part = x + i * MIB_OF_FLOATS;
        part[0] = (float)i;
        jobs[i] = submit_increment(part, part, MIB_OF_FLOATS);
    }
    for (int i = 0; i < DEPTH; i++) {
        REQUIRE_OK(tensord_wait(td, jobs[i], -1));
        require_floats(x + i * MIB_OF_FLOATS, (float[]){(float)i + 1, 1}, 2);
    }
    free(x);
}
