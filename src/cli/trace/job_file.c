#include "cli/trace/job_file.h"

#include "base/array.h"
#include "base/buffer.h"
#include "base/files.h"
#include "cli/options/yaml_file.h"

enum { LARGEST_JOB_FILE = 1 << 20, MOST_KEYS = 256 };

#define for_each_item(item, node) \
    for (yaml_node_item_t *item = (node)->data.sequence.items.start; item < (node)->data.sequence.items.top; item++)
#define for_each_pair(pair, node) \
    for (yaml_node_pair_t *pair = (node)->data.mapping.pairs.start; pair < (node)->data.mapping.pairs.top; pair++)

static bool same_key(const char *a, const char *b)
{
    while (*a && (*a == *b || (*b && strchr("-_", *a) && strchr("-_", *b))))
        a++, b++;
    return !*a && !*b;
}

const struct job_entry *job_find(const struct job *job, const char *key)
{
    for (size_t i = 0; i < arrlenu(job->entries); i++)
        if (same_key(job->entries[i].key, key))
            return &job->entries[i];
    return NULL;
}

static bool add_job(struct job_file *file, size_t line, struct error *err)
{
    arrput(file->jobs, ((struct job){.line = line}));
    return arrlenu(file->jobs) <= MOST_JOBS || error_set(err, "line %zu: more than %d jobs", line, MOST_JOBS);
}

static bool is_null(const yaml_node_t *node)
{
    const char *text = yaml_text(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

/* Appends a scalar, or a list of them. */
static bool put_joined(struct buffer *out, yaml_document_t *document, const yaml_node_t *node)
{
    if (yaml_text(node)) {
        buffer_printf(out, out->length ? " %s" : "%s", yaml_text(node));
        return true;
    }
    bool ok = node->type == YAML_SEQUENCE_NODE;
    if (ok)
        for_each_item (item, node)
            ok &= put_joined(out, document, yaml_document_get_node(document, *item));
    return ok;
}

static bool add_word(struct job_entry *entry, yaml_document_t *document, const yaml_node_t *node, struct error *err)
{
    struct buffer word = {0};
    bool ok = put_joined(&word, document, node);
    arrput(entry->words, buffer_take(&word));
    return ok ||
           error_set(err, "line %zu: %s: takes a value or a list, not a mapping; quote a value that has { or : in it",
                     yaml_line(node), entry->key);
}

/* `first_own` is where the entries of the mapping that is being read begin. Those before it override it. */
static bool add_entry(struct job *job, size_t first_own, yaml_document_t *document, const yaml_node_pair_t *pair,
                      struct error *err)
{
    const yaml_node_t *key = yaml_document_get_node(document, pair->key),
                      *value = yaml_document_get_node(document, pair->value);
    const struct job_entry *earlier = job_find(job, yaml_text(key));
    if (earlier)
        return earlier < job->entries + first_own ||
               error_set(err, "line %zu: %s: already given on line %zu", yaml_line(key), yaml_text(key), earlier->line);
    if (arrlenu(job->entries) == MOST_KEYS)
        return error_set(err, "line %zu: more than %d keys in one job", yaml_line(key), MOST_KEYS);
    arrput(job->entries,
           ((struct job_entry){
               .key = xstrdup(yaml_text(key)), .is_list = value->type == YAML_SEQUENCE_NODE, .line = yaml_line(key)}));
    struct job_entry *entry = &arrlast(job->entries);
    if (!entry->is_list)
        return is_null(value) || add_word(entry, document, value, err);
    for_each_item (item, value)
        if (!add_word(entry, document, yaml_document_get_node(document, *item), err))
            return false;
    return true;
}

static bool add_mapping(struct job *job, yaml_document_t *document, const yaml_node_t *node, struct error *err);

/* The value of <<: a mapping, or a list of them. */
static bool merge(struct job *job, yaml_document_t *document, const yaml_node_t *node, struct error *err)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return add_mapping(job, document, node, err);
    for_each_item (item, node)
        if (!add_mapping(job, document, yaml_document_get_node(document, *item), err))
            return false;
    return true;
}

static bool add_mapping(struct job *job, yaml_document_t *document, const yaml_node_t *node, struct error *err)
{
    if (node->type != YAML_MAPPING_NODE)
        return error_set(err,
                         "line %zu: a job is made of pairs such as 'sys_trace: true', with a space after the colon",
                         yaml_line(node));
    const yaml_node_t *inherited = NULL;
    size_t first_own = arrlenu(job->entries);
    for_each_pair (pair, node) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        if (!yaml_text(key))
            return error_set(err, "line %zu: a key must be an option's name", yaml_line(key));
        if (strcmp(yaml_text(key), "<<") == 0 && !inherited)
            inherited = yaml_document_get_node(document, pair->value);
        else if (!add_entry(job, first_own, document, pair, err))
            return false;
    }
    return !inherited || merge(job, document, inherited, err);
}

static bool read_job(struct job_file *file, yaml_document_t *document, const yaml_node_t *node, struct error *err)
{
    return add_job(file, yaml_line(node), err) && add_mapping(&arrlast(file->jobs), document, node, err);
}

/* Mappings beside `jobs` may be there for aliases to refer to. Anything else is an option that would be ignored. */
static bool find_jobs(yaml_document_t *document, const yaml_node_t **jobs, struct error *err)
{
    const yaml_node_t *root = yaml_document_get_root_node(document), *stray = NULL;
    if (root && root->type == YAML_MAPPING_NODE) {
        for_each_pair (pair, root) {
            const yaml_node_t *key = yaml_document_get_node(document, pair->key),
                              *value = yaml_document_get_node(document, pair->value);
            bool is_jobs = yaml_text(key) && strcmp(yaml_text(key), "jobs") == 0;
            if (is_jobs && *jobs)
                return error_set(err, "line %zu: jobs: already given", yaml_line(key));
            if (is_jobs)
                *jobs = value;
            else if (yaml_text(key) && value->type != YAML_MAPPING_NODE && !stray)
                stray = key;
        }
    }
    if (stray)
        return error_set(err, "line %zu: %s: options go in the list under the key 'jobs'", yaml_line(stray),
                         yaml_text(stray));
    return *jobs || error_set(err, "it has no key 'jobs'");
}

static bool read_jobs(struct job_file *file, yaml_document_t *document, struct error *err)
{
    const yaml_node_t *jobs = NULL;
    if (!find_jobs(document, &jobs, err))
        return false;
    if (jobs->type == YAML_MAPPING_NODE)
        return read_job(file, document, jobs, err);
    if (jobs->type == YAML_SEQUENCE_NODE)
        for_each_item (item, jobs)
            if (!read_job(file, document, yaml_document_get_node(document, *item), err))
                return false;
    return file->jobs || error_set(err, "line %zu: jobs: needs a list of at least one job", yaml_line(jobs));
}

static bool read_yaml(struct job_file *file, const char *path, struct error *err)
{
    yaml_document_t document;
    if (!yaml_file_load(path, LARGEST_JOB_FILE, &document, err))
        return false;
    bool ok = read_jobs(file, &document, err);
    yaml_document_delete(&document);
    return ok;
}

static bool read_line(struct job_file *file, char *text, size_t line, struct error *err)
{
    text[strcspn(text, "#\r")] = '\0';
    const char *word = strcasestr(text, "pmc"), *colon = word ? word + 3 + strspn(word + 3, " \t") : NULL;
    if (!colon || *colon != ':')
        return true;
    if (!add_job(file, line, err))
        return false;
    struct job_entry entry = {.key = xstrdup("pmc"), .line = line};
    arrput(entry.words, xstrdup(colon + 1));
    arrput(arrlast(file->jobs).entries, entry);
    return true;
}

static bool read_text(struct job_file *file, const char *path, struct error *err)
{
    size_t size, line = 1;
    char *text = file_read_named(path, LARGEST_JOB_FILE, &size, err), *rest = text;
    bool ok = text && (strlen(text) == size || error_set(err, "it is not plain text; save it as UTF-8"));
    const char *line_end = ok && strchr(text, '\n') ? "\n" : "\r";
    for (char *next; ok && (next = strsep(&rest, line_end)); line++)
        ok = read_line(file, next, line, err);
    free(text);
    return ok && (file->jobs || error_set(err, "it has no line such as 'pmc: COUNTER...'"));
}

bool job_file_read(struct job_file *file, const char *path, struct error *err)
{
    *file = (struct job_file){.is_text = path_ends_with(path, ".txt") || path_ends_with(path, ".text")};
    if (file->is_text)
        return read_text(file, path, err);
    if (path_ends_with(path, ".yaml") || path_ends_with(path, ".yml") || path_ends_with(path, ".json"))
        return read_yaml(file, path, err);
    return error_set(err, "a job file's name ends in .yaml, .yml, .json, .txt or .text");
}

void job_file_free(struct job_file *file)
{
    for (size_t i = 0; i < arrlenu(file->jobs); i++) {
        struct job *job = &file->jobs[i];
        for (size_t j = 0; j < arrlenu(job->entries); j++) {
            free(job->entries[j].key);
            array_free_strings(job->entries[j].words);
        }
        arrfree(job->entries);
    }
    arrfree(file->jobs);
}
