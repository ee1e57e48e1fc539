#include "core/limit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number after the first `skipped` of a file's first line, or NaN. */
static double number_in(const char *path, int skipped) {
    char line[256] = "", *at = line, *end = line;
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    double number = NAN;
    for (int i = fgets(line, sizeof line, file) ? 0 : skipped + 1; i <= skipped; i++) {
        at = end;
        number = strtod(at, &end);
    }
    fclose(file);
    return end == at ? NAN : number;
}

static double own_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : NAN;
}

/* fmin passes over a NaN. */
double sr_memory_limit(int processes) {
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    limit = fmin(limit, number_in("/sys/fs/cgroup/memory.max", 0));
    limit = fmin(limit, number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", 0));
    return fmin(limit / processes, fmin(own_limit(RLIMIT_AS), own_limit(RLIMIT_DATA)));
}

double sr_memory_used(void) {
    return fmax(0, number_in("/proc/self/statm", 1) * (double)sysconf(_SC_PAGESIZE));
}
