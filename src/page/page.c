#include "page/page.h"

#include "base/parallel.h"
#include "page/results_data.h"
#include "page/timeline_data.h"

/* With the assets, they stay under 20 MB. */
enum { TIMELINE_BUDGET = 13000000, RESULTS_BUDGET = 6000000 };

/* CMakeLists.txt makes these from assets/. */
extern const char page_body_html[], page_style_css[];
extern const char page_format_js[], page_widgets_js[], page_tracks_js[], page_painter_js[], page_timeline_js[],
    page_profile_js[], page_matrix_js[], page_main_js[];

enum { BRANCH_ANALYSIS, BRANCH_TIMELINE, BRANCH_COUNT };

struct page {
    struct sink sink;
    struct sink *branches[BRANCH_COUNT]; /* each on a thread of its own */
    struct analysis analysis;
    struct sink sketcher;
    struct sketch sketch;
    struct page_data timeline;
};

static bool begin_sketch(struct sink *sink, const struct process *process, struct error *err)
{
    (void)process, (void)err;
    sketch_begin_process(&SINK_OWNER(sink, struct page, sketcher)->sketch);
    return true;
}

static bool add_to_sketch(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)err;
    sketch_add(&SINK_OWNER(sink, struct page, sketcher)->sketch, process, batch);
    return true;
}

static bool finish_sketch(struct sink *sink, struct error *err)
{
    (void)err;
    struct page *page = SINK_OWNER(sink, struct page, sketcher);
    timeline_data_put(&page->timeline, &page->sketch);
    sketch_free(&page->sketch);
    return true;
}

static bool begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct sink **branches = ((struct page *)sink)->branches;
    return sink_begin_process(branches[BRANCH_ANALYSIS], process, err) &&
           sink_begin_process(branches[BRANCH_TIMELINE], process, err);
}

static bool add_events(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct sink **branches = ((struct page *)sink)->branches;
    return sink_write(branches[BRANCH_ANALYSIS], process, batch, err) &&
           sink_write(branches[BRANCH_TIMELINE], process, batch, err);
}

static bool end_process(struct sink *sink, const struct process *process, struct error *err)
{
    return sink_end_process(((struct page *)sink)->branches[BRANCH_ANALYSIS], process, err);
}

static bool finish_branch(void *page, size_t branch, struct error *err)
{
    return sink_finish(((struct page *)page)->branches[branch], err);
}

/* Side by side, which a tee would not do. */
static bool finish(struct sink *sink, struct error *err)
{
    return parallel_for(BRANCH_COUNT, BRANCH_COUNT, finish_branch, sink, err);
}

struct page *page_open(const struct trace *trace, size_t process_count)
{
    static const struct sink_ops ops = {begin_process, add_events, end_process, finish, NULL};
    static const struct sink_ops sketcher_ops = {begin_sketch, add_to_sketch, NULL, finish_sketch, NULL};
    struct page *page = xmalloc(sizeof *page);
    *page = (struct page){.sketcher.ops = &sketcher_ops,
                          .timeline = {.budget = TIMELINE_BUDGET, .text_limit = LONGEST_PAGE_TEXT}};
    sketch_init(&page->sketch, trace, process_count);
    page->branches[BRANCH_ANALYSIS] = analysis_open(&page->analysis, trace, DEFAULT_THRESHOLD_PERCENT);
    page->branches[BRANCH_TIMELINE] = sink_on_own_thread(&page->sketcher);
    page->sink = (struct sink){&ops, page->branches[BRANCH_ANALYSIS]->needs};
    return page;
}

struct sink *page_sink(struct page *page)
{
    return &page->sink;
}

const struct analysis *page_analysis(const struct page *page)
{
    return &page->analysis;
}

static void put_data(struct buffer *out, const char *id, const struct page_data *data)
{
    buffer_printf(out, "<script type=\"application/json\" id=\"%s\">", id);
    buffer_put(out, data->json.data, data->json.length - strlen(","));
    buffer_put_text(out, "</script>\n");
}

void page_put(struct buffer *out, const struct page *page, char *const *warnings)
{
    static const char *const scripts[] = {page_format_js,   page_widgets_js, page_tracks_js, page_painter_js,
                                          page_timeline_js, page_profile_js, page_matrix_js, page_main_js};
    const char *end_of_head = strstr(page_body_html, "</head>");
    buffer_put(out, page_body_html, (size_t)(end_of_head - page_body_html));
    buffer_printf(out, "<style>\n%s</style>\n%s", page_style_css, end_of_head);

    struct page_data results = {.budget = RESULTS_BUDGET, .text_limit = LONGEST_PAGE_TEXT};
    results_data_put(&results, &page->analysis, warnings);
    put_data(out, "results-data", &results);
    put_data(out, "timeline-data", &page->timeline);
    data_free(&results);

    buffer_put_text(out, "<script>\n'use strict';\n");
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        buffer_put_text(out, scripts[i]);
    buffer_put_text(out, "</script>\n</body>\n</html>\n");
}

void page_close(struct page *page)
{
    for (size_t i = 0; i < BRANCH_COUNT; i++)
        sink_close(page->branches[i]);
    analysis_free(&page->analysis);
    sketch_free(&page->sketch);
    data_free(&page->timeline);
    free(page);
}
