#include "daemon/server/machine.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

/* One of a file's first two words, or NAN if that is no positive number: "max" and -1 are not. */
static double read_number(const char *folder, const char *name, int word)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    char words[2][32];
    bool is_there = fscanf(file, "%31s %31s", words[0], words[1]) > word;
    fclose(file);
    double number = is_there ? strtod(words[word], NULL) : 0;
    return number > 0 ? number : NAN;
}

/* Each of these reads a limit under its name in version 2 of cgroups and in version 1. */

static double processor_limit(const char *folder)
{
    return fmin(read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1),
                read_number(folder, "cpu.cfs_quota_us", 0) /
                    read_number(folder, "cpu.cfs_period_us", 0));
}

static double memory_limit(const char *folder)
{
    return fmin(read_number(folder, "memory.max", 0),
                read_number(folder, "memory.limit_in_bytes", 0));
}

/* The least of `most` and the limits of every cgroup that holds this process, however far up. */
static double within_cgroups(double most, double (*limit_of)(const char *folder))
{
    static const char root[] = "/sys/fs/cgroup";
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return most;

    /* A line is "id:controllers:path". Version 1 mounts each list of controllers by that name. */
    char line[PATH_MAX - sizeof root];
    while (fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (!path)
            continue;
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, path);
        for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0')
            most = fmin(most, limit_of(folder));
    }
    fclose(groups);
    return most;
}

int machine_threads(void)
{
    if (getenv("OMP_NUM_THREADS"))
        return omp_get_max_threads();
    return (int)ceil(within_cgroups(omp_get_num_procs(), processor_limit));
}

uint64_t machine_memory(void)
{
    struct sysinfo machine;
    sysinfo(&machine);
    return (uint64_t)within_cgroups((double)machine.totalram * machine.mem_unit, memory_limit);
}

uint64_t machine_claim_files(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    struct rlimit raised = {files.rlim_max, files.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}
