#include "example.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int frames;
static double first_frame_at;
static double elapsed_seconds;

void example_check(tensord *td, tensord_status status)
{
    if (status == TENSORD_OK)
        return;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, tensord_error(td));
    tensord_close(td);
    exit(EXIT_FAILURE);
}

tensord *example_connect(void)
{
    tensord *td = tensord_new(NULL);
    example_check(td, tensord_open(td));
    return td;
}

void *example_alloc(tensord *td, size_t size)
{
    void *memory = tensord_alloc(td, size);
    if (!memory)
        example_check(td, tensord_error_status(td));
    return memory;
}

uint32_t example_random(void)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 32);
}

bool example_next_frame(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
    if (frames == 0)
        first_frame_at = now;
    elapsed_seconds = now - first_frame_at;
    if (elapsed_seconds >= 0.5)
        return false;
    frames++;
    return true;
}

int example_report(tensord *td, const char *program, const char *tensor, size_t wrong)
{
    printf("%-10s %-44s %-19s %7.3f ms a frame  ", program_invocation_short_name, program, tensor,
           elapsed_seconds * 1e3 / frames);
    if (wrong)
        printf("%zu WRONG\n", wrong);
    else
        puts("correct");
    tensord_close(td);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
