/* A race's standings: as a line of a Markdown table, and as saved for a report. */
#include "bench/bench.h"

#include <errno.h>
#include <error.h>
#include <inttypes.h>

void print_heading(const char *isa, bool fresh, const char *versions)
{
    printf("Median microseconds a call, on %s%s. Above 1x, tensord is the faster.\n", isa,
           fresh ? ", with fresh data" : "");
    puts(*versions ? versions : "No library is raced in Python.");
    puts("\n| Work | Input | Threads | tensord | Computing | Against limits | Against peers |");
    puts("|---|---|--:|--:|--:|---|---|");
}

static void print_shape(FILE *file, const struct work *work)
{
    const int64_t *shape = work->inputs[0].shape;
    fprintf(file, "%" PRId64 "x%" PRId64 "x%" PRId64, shape[0], shape[1], shape[2]);
}

static void print_rivals(const struct standings *standings, bool limits)
{
    const char *separator = " ";
    for (int i = 0; i < standings->count; i++) {
        const struct standing *standing = &standings->rivals[i];
        if ((standing->rival.role == LIMIT) == limits) {
            printf("%s%.2fx %s (%.1f)", separator, standing->ratio, standing->rival.name,
                   standing->microseconds);
            separator = ", ";
        }
    }
    fputs(" |", stdout);
}

void print_standings(const struct work *work, const struct standings *standings)
{
    printf("| %s | ", work->row->name);
    print_shape(stdout, work);
    printf(" | %d | %.1f | %.1f |", work->threads, standings->microseconds, standings->computing);
    print_rivals(standings, true);
    print_rivals(standings, false);
    putchar('\n');
    fflush(stdout);
}

void save_standings(FILE *file, const struct work *work, const struct standings *standings)
{
    for (int i = 0; i < standings->count; i++) {
        const struct standing *standing = &standings->rivals[i];
        fprintf(file, "%s\t", work->row->name);
        print_shape(file, work);
        fprintf(file, "\t%d\t%s\t%d\t%d\t%zu\t%.1f\t%s\t%d\t%.1f\t%.3f\n", work->threads, work->isa,
                work->fresh, work->spare_core, work_bytes(work), standings->microseconds,
                standing->rival.name, standing->rival.role == LIMIT, standing->microseconds,
                standing->ratio);
    }
    if (fflush(file) != 0)
        error(1, errno, "cannot save the results");
}
