#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static long long spool_bytes;

static inline long peak_kb(void)
{
    long peak = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        exit(1);
    while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &peak) != 1)
        ;
    fclose(status);
    return peak;
}

static inline int add_file_size(const char *path, const struct stat *status, int type)
{
    (void)path, (void)type;
    spool_bytes += status->st_blocks * 512LL;
    return 0;
}

/* Prints a time, with the peak of the process's memory and the disk space of its spool. */
static inline void print_with_footprint(double ns)
{
    const char *spool = getenv("WEFT_SPOOL");
    if (spool)
        ftw(spool, add_file_size, 4);
    printf("ns=%f peak_kb=%ld spool_bytes=%lld\n", ns, peak_kb(), spool_bytes);
}
