/* What a folder under formats/ offers. The command line lists them (input_formats.c, output_formats.c). */
#pragma once

#include "base/destination.h"
#include "model/feed.h"
#include "model/names.h"

/* rocprofv3 and rocpd write each format a little differently, and their users' scripts depend on it. */
enum layout { LAYOUT_DIRECT, LAYOUT_CONVERTED };

struct write_options {
    enum layout layout;
    enum agent_index agent_index;
    bool kernel_rename, group_by_queue;
    bool statistics;                                /* JSON: fill in `summary` */
    bool annotate_args, annotate_pmc, annotate_kfd; /* Perfetto */
    uint64_t split_bytes;                           /* Perfetto: the size of each piece; 0 for one file */
    unsigned traced_domains;                        /* direct CSV: bit 1 << DOMAIN_X for each that was asked for */
    bool traced_counters;                           /* likewise */
    const struct team *team; /* OTF2: who writes one archive together. All open it and all finish it. May be NULL. */
};

/* All three outlive the sink. NULL on failure. */
typedef struct sink *writer_open(const struct trace *trace, const struct destination *destination,
                                 const struct write_options *options, struct error *err);

/* Tells destination_supersede() of the files that the writer leaves out when it has nothing for them. */
typedef void writer_supersede(struct destination *destination, const struct write_options *options);

/* Feeds each process in the file that feed_wants(), in order of guid, and reports the file's size to progress_advance()
 * bit by bit. Leaves the file unchanged. The caller adds the path to an error, and finishes the sink. */
typedef bool reader_run(const char *path, struct feed *feed, struct error *err);

/* Does, on any thread, the part of a reader_run that needs no feed. NULL if it cannot; the run then says why. */
typedef void *reader_open_ahead(const char *path);
typedef void reader_close_ahead(void *opened);

/* Whether a file that starts with these bytes (up to 64 KiB, unpacked) is of the reader's format. */
typedef bool reader_recognise(const char *path, const char *head, size_t size);

/* What must be known of a process to put it in order, and to decide whether to read it. */
struct process_key {
    char guid[GUID_LENGTH + 1];
    int64_t rank;
    uint64_t clock;                 /* as the process's */
    uint64_t size;                  /* of its own files, if it has any beside the one that was named */
    uint64_t pid, start_ns, end_ns; /* as recorded, to tell snapshots that overlap; 0 if unknown */
};

/* Orders keys by guid, or anything that starts with one. */
static inline int process_key_compare(const void *a, const void *b)
{
    return strcmp(((const struct process_key *)a)->guid, ((const struct process_key *)b)->guid);
}

/* Adds the file's processes to the array `keys`, without reading their records. Several threads may call at once. The
 * caller adds the path to an error.
 */
typedef bool reader_list(const char *path, struct process_key **keys, struct error *err);

/* For a file of one process that was listed without a rank: looks through all of it, which takes long. */
typedef bool reader_find_rank(const char *path, int64_t *rank, struct error *err);

/* What the paths of all the files of a run have in common, in any format; the caller frees it. May be NULL. */
typedef char *reader_name_run(const char *path);

/* For a format that spreads a run over files. `paths` is an array of those with one run name; errors name the file. */
typedef bool reader_list_parts(char *const *paths, struct process_key **keys, struct error *err);
typedef bool reader_run_parts(char *const *paths, struct feed *feed, struct error *err);
