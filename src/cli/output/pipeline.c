#include "cli/output/pipeline.h"

#include "base/array.h"
#include "base/processors.h"

static struct sink *tee_on_threads(struct sink **branches)
{
    if (processors_available() > 1)
        for (size_t i = 0; i < arrlenu(branches); i++)
            branches[i] = sink_on_own_thread(branches[i]);
    return sink_tee(branches);
}

/* Records are sorted and spilled once for all who need order, and the merge runs beside them. */
static struct sink **share_one_sorter(struct sink **branches, const struct destination *destination)
{
    struct sink **result = NULL, **ordered = NULL;
    for (size_t i = 0; i < arrlenu(branches); i++) {
        struct sink *bare = sink_without_sorter(branches[i]);
        if (bare)
            arrput(ordered, bare);
        else
            arrput(result, branches[i]);
    }
    if (ordered)
        arrput(result, sink_in_start_order(tee_on_threads(ordered), destination_staging_folder(destination)));
    arrfree(branches);
    return result;
}

struct sink *pipeline_open(const struct trace *trace, const struct destination *destination, unsigned formats,
                           const struct write_options *options, struct sink **others, struct error *err)
{
    struct sink **branches = others;
    for (unsigned format = 0; format < OUTPUT_FORMAT_COUNT; format++) {
        if (!(formats & 1U << format))
            continue;
        struct sink *writer = output_writers[format].open(trace, destination, options, err);
        if (!writer) {
            sink_close(sink_tee(branches));
            return NULL;
        }
        arrput(branches, writer);
    }
    return tee_on_threads(share_one_sorter(branches, destination));
}
