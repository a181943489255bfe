#include "cli/options/yaml_file.h"

#include "base/files.h"
#include "base/memory.h"
#include "importer/json_scanner.h"

enum { DEEPEST_NESTING = 32, MOST_ANCHORS = 256, MOST_TAGS = 256, MOST_VALUES = 1000000 };

static bool refuse_nesting(size_t line, struct error *err)
{
    return error_set(err, "line %zu: nested more than %d levels deep", line, DEEPEST_NESTING);
}

#define COMMENT_HINT "; a comment starts with #"

/* libyaml names the rule that was broken, often a line late. This looks for the slip in that line and the one before.
 */
static const char *find_hint(const char *text, size_t line)
{
    static const char *const hints[][2] = {
        {"```", "; remove the ``` lines"},
        {"\xc2\xa0", "; replace the no-break space with a plain one"},
        {" //", COMMENT_HINT},
        {": %", "; quote a value that starts with %"},
        {"\n\t", "; indent with spaces"},
    };
    const char *from = text, *to = strchrnul(text, '\n');
    for (const char *start = text; --line && *to; start = to, to = strchrnul(to + 1, '\n'))
        from = start;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (memmem(from, (size_t)(to - from), hints[i][0], strlen(hints[i][0])))
            return hints[i][1];
    return strncmp(text, "//", 2) == 0 || memmem(text, (size_t)(to - text), "\n//", 3) ? COMMENT_HINT : "";
}

static bool explain_syntax(const yaml_parser_t *parser, const char *text, struct error *err)
{
    const char *problem = parser->problem ? parser->problem : "not YAML";
    size_t line = parser->problem_mark.line + 1;
    if (parser->error != YAML_READER_ERROR)
        return error_set(err, "line %zu: %s%s", line, problem, find_hint(text, line));
    for (size_t i = 0; i < parser->problem_offset; i++)
        line += text[i] == '\n';
    return error_set(err, "line %zu: %s; save the file as UTF-8", line, problem);
}

struct census {
    int depth, anchors, documents, values;
};

static bool count_event(struct census *census, const yaml_event_t *event, struct error *err)
{
    size_t line = event->start_mark.line + 1;
    census->values += event->type == YAML_SCALAR_EVENT || event->type == YAML_SEQUENCE_START_EVENT ||
                      event->type == YAML_MAPPING_START_EVENT;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        census->anchors += event->data.scalar.anchor != NULL;
        if (memchr(event->data.scalar.value, '\0', event->data.scalar.length))
            return error_set(err, "line %zu: text cannot hold a NUL", line);
        /* A separator that ends the file starts a document of one empty scalar. */
        if (!event->data.scalar.length)
            return true;
        break;
    case YAML_SEQUENCE_START_EVENT:
        census->anchors += event->data.sequence_start.anchor != NULL;
        census->depth++;
        break;
    case YAML_MAPPING_START_EVENT:
        census->anchors += event->data.mapping_start.anchor != NULL;
        census->depth++;
        break;
    default:
        census->depth -= event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT;
        census->documents += event->type == YAML_DOCUMENT_START_EVENT;
        return true;
    }
    if (census->documents > 1)
        return error_set(err, "line %zu: a second document follows the ---; a file holds one", line);
    return census->depth <= DEEPEST_NESTING || refuse_nesting(line, err);
}

/* libyaml takes quadratic time to load deep nesting or many anchors, and over 100 bytes for a value. */
static bool check_events(yaml_parser_t *parser, const char *text, struct error *err)
{
    struct census census = {0};
    for (yaml_event_t event; yaml_parser_parse(parser, &event);) {
        if (event.type == YAML_NO_EVENT)
            return true;
        bool ok = count_event(&census, &event, err);
        yaml_event_delete(&event);
        if (!ok)
            return false;
        if (census.anchors > MOST_ANCHORS)
            return error_set(err, "more than %d anchors", MOST_ANCHORS);
        if (census.values > MOST_VALUES)
            return error_set(err, "more than %d values", MOST_VALUES);
    }
    return explain_syntax(parser, text, err);
}

/* libyaml compares these all with one another before it yields an event. The text may be UTF-16. */
static bool check_tags(const char *text, size_t size, struct error *err)
{
    int count = 0;
    for (const char *at = text, *end = text + size; (at = memchr(at, '%', (size_t)(end - at))); at++)
        count += strncmp(at, "%TAG", 4) == 0 || (end - at >= 7 && memcmp(at, "%\0T\0A\0G", 7) == 0);
    return count <= MOST_TAGS || error_set(err, "more than %d %%TAG directives", MOST_TAGS);
}

/* Takes the node's size, as if its aliases were written out, from `room`. */
static bool measure(yaml_document_t *document, int index, int depth, size_t *room, struct error *err)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    size_t size = node->type == YAML_SCALAR_NODE && node->data.scalar.length ? node->data.scalar.length : 1;
    if (size > *room)
        return error_set(err, "its aliases expand to more than the file may hold");
    *room -= size;
    if (node->type == YAML_SCALAR_NODE)
        return true;
    if (depth == DEEPEST_NESTING)
        return refuse_nesting(yaml_line(node), err);
    bool ok = true;
    if (node->type == YAML_SEQUENCE_NODE) {
        for (yaml_node_item_t *item = node->data.sequence.items.start; ok && item < node->data.sequence.items.top;)
            ok = measure(document, *item++, depth + 1, room, err);
        return ok;
    }
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; ok && pair < node->data.mapping.pairs.top; pair++)
        ok = measure(document, pair->key, depth + 1, room, err) && measure(document, pair->value, depth + 1, room, err);
    return ok;
}

/* With a document to fill in, loads the text; without one, only checks it. */
static bool parse(const char *text, size_t size, yaml_document_t *document, struct error *err)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    bool ok = document ? yaml_parser_load(&parser, document) || explain_syntax(&parser, text, err)
                       : check_events(&parser, text, err);
    yaml_parser_delete(&parser);
    return ok;
}

/* JSON writes a character beyond 16 bits as two escapes, which YAML does not allow: it has one, \UXXXXXXXX. */
static void join_surrogates(char *text, size_t *size)
{
    enum { PAIR_LENGTH = 12, JOINED_LENGTH = 10 };
    char *to = text;
    for (const char *from = text, *end = text + *size; from < end;) {
        uint32_t point = json_surrogate_pair(from, end);
        size_t length = *from == '\\' && from + 1 < end ? 2 : 1;
        if (point)
            snprintf(to, JOINED_LENGTH + 1, "\\U%08X", point);
        else
            memmove(to, from, length);
        to += point ? JOINED_LENGTH : length;
        from += point ? PAIR_LENGTH : length;
    }
    *to = '\0';
    *size = (size_t)(to - text);
}

bool yaml_file_load(const char *path, size_t limit, yaml_document_t *document, struct error *err)
{
    size_t size;
    char *text = file_read_named(path, limit, &size, err);
    if (text && path_ends_with(path, ".json") && strlen(text) == size)
        join_surrogates(text, &size);
    bool ok = text && check_tags(text, size, err) && parse(text, size, NULL, err) && parse(text, size, document, err);
    free(text);
    if (!ok || !yaml_document_get_root_node(document) || measure(document, 1, 0, &limit, err))
        return ok;
    yaml_document_delete(document);
    return false;
}
