/* Decodes OpenMP's events (spool/openmp.h). */
#include "spool/openmp.h"

#include "base/array.h"
#include "formats/spool/sites.h"

struct openmp {
    struct replay *replay;
    struct sites *sites;
    string_id names[OPENMP_OPERATION_COUNT];
    uint64_t *released_ns; /* array, by thread: when the last team that it was a worker of ended */
};

static void *openmp_open(struct replay *replay)
{
    struct openmp *openmp = xcalloc(1, sizeof *openmp);
    openmp->replay = replay;
    openmp->sites = sites_of(replay);
    for (size_t i = 0; i < OPENMP_OPERATION_COUNT; i++)
        openmp->names[i] = trace_intern(replay->trace, openmp_operations[i].name);
    return openmp;
}

static uint64_t word_of(const struct span *span)
{
    return span->begin.words ? span->begin.data[0] : 0;
}

/* A worker that the team did not need may still be in the barrier of an earlier one. */
static void release_workers(struct openmp *openmp, uint64_t primary_word, uint64_t end_ns)
{
    for (uint32_t thread = 0; thread < openmp->replay->process->threads.count; thread++) {
        const struct span *open = replay_innermost_of(openmp->replay, thread, SPOOL_STACK_OPENMP, 0);
        if (!open || word_of(open) != (primary_word & ~OPENMP_PRIMARY))
            continue;
        uint64_t *released_ns = arrslot(openmp->released_ns, thread);
        if (*released_ns < open->start_ns)
            *released_ns = end_ns;
    }
}

static void openmp_span(void *state, const struct span *span)
{
    struct openmp *openmp = state;
    if (span->operation >= OPENMP_OPERATION_COUNT) {
        replay_reject(openmp->replay);
        return;
    }
    uint64_t word = word_of(span);
    uint32_t site = sites_find(openmp->sites, word);
    struct record *record = replay_feed_span(openmp->replay, span, CATEGORY_OMPT, openmp->names[span->operation]);
    record->site = site;

    if (word & OPENMP_PRIMARY) {
        if (!span->unfinished)
            release_workers(openmp, word, span->end_ns);
    } else if (openmp_team(word)) {
        uint64_t released_ns = *arrslot(openmp->released_ns, span->thread);
        if (released_ns >= span->start_ns) {
            record->end_ns = MIN(record->end_ns, released_ns);
            record->flags &= (uint8_t)~RECORD_UNFINISHED;
        }
    }
}

/* Without -g the line is 0. The fields are counted from the end, as a file's name may hold semicolons. */
static void set_place(struct openmp *openmp, uint64_t site, const char *text)
{
    enum { FUNCTION = 4, LINE = 3 };
    char *file = xstrdup(*text == ';' ? text + 1 : ""), *fields[FUNCTION + 1] = {0};
    for (size_t i = 0; i <= FUNCTION && (fields[i] = strrchr(file, ';')); i++)
        *fields[i]++ = '\0';
    uint32_t line = fields[FUNCTION] ? (uint32_t)strtoul(fields[LINE], NULL, 10) : 0;
    struct trace *trace = openmp->replay->trace;
    if (line)
        sites_set(openmp->sites, site,
                  (struct site){trace_intern(trace, fields[FUNCTION]), trace_intern(trace, file), line});
    free(file);
}

static void openmp_note(void *state, const struct note *note)
{
    struct openmp *openmp = state;
    const uint64_t *words = note->payload.data;
    if (note->operation == OPENMP_TEAM_END && note->payload.words)
        release_workers(openmp, words[0], note->time_ns);
    else if (note->operation == OPENMP_PLACE && note->payload.words)
        set_place(openmp, words[0], payload_text(note->payload, 1));
    else
        replay_reject(openmp->replay);
}

static void openmp_close(void *state)
{
    struct openmp *openmp = state;
    arrfree(openmp->released_ns);
    free(openmp);
}

const struct decoder openmp_decoder = {SPOOL_DOMAIN_BIT(SPOOL_OPENMP), openmp_open, openmp_span, openmp_note,
                                       openmp_close};
