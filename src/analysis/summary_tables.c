#include "analysis/summary_tables.h"

#include "base/array.h"

#include <ctype.h>
#include <strings.h>

static const struct device_table {
    const char *name;
    unsigned domains;
} device_tables[] = {
    {"kernels", 1U << DOMAIN_KERNEL},
    {"memory_copies", 1U << DOMAIN_COPY},
    {"memory_allocations", 1U << DOMAIN_ALLOCATION | 1U << DOMAIN_SCRATCH},
    {"scratch_memory", 1U << DOMAIN_SCRATCH},
    {"graph_launches", 1U << DOMAIN_GRAPH},
};

enum { LONGEST_NAME = 64 };

/* Whether `text` is the word, or starts with it and an underscore. */
static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 && (!text[length] || text[length] == '_');
}

static bool names_device_table(const char *word, const struct device_table *table)
{
    char *plural = xasprintf("%ss", word);
    bool names = starts_with_word(table->name, word) || starts_with_word(table->name, plural);
    free(plural);
    return names;
}

/* Takes over `name`. */
static void add_category(struct summary_table **tables, char *name, struct category category)
{
    for (size_t i = 0; i < arrlenu(*tables); i++) {
        if (strcmp((*tables)[i].name, name) == 0) {
            arrput((*tables)[i].categories, category);
            free(name);
            return;
        }
    }
    struct summary_table table = {.name = name, .title = xstrdup(name)};
    for (char *c = table.title; *c; c++)
        *c = (char)toupper(*c);
    arrput(table.categories, category);
    arrput(*tables, table);
}

/* Other tools write what they like as a category, and it must not take the file of another table. */
static char *region_table_name(const char *start, size_t length)
{
    char *name = xstrndup(start, MIN(length, (size_t)LONGEST_NAME));
    for (char *c = name; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? tolower((unsigned char)*c) : '_');
    bool is_taken = !*name || strcmp(name, "domain") == 0;
    for (size_t i = 0; i < COUNT_OF(device_tables); i++)
        is_taken |= strcmp(name, device_tables[i].name) == 0;
    char *result =
        strcmp(name, "marker") == 0 ? xstrdup("markers") : xasprintf("%s%s", name, is_taken ? "_regions" : "");
    free(name);
    return result;
}

/* All of them if `word` is NULL. Returns whether any has records. */
static bool add_device_tables(struct summary_table **tables, const struct category *categories, const char *word)
{
    bool found = false;
    for (const struct device_table *table = device_tables; table < device_tables + COUNT_OF(device_tables); table++) {
        for (size_t i = 0; i < arrlenu(categories); i++) {
            if (table->domains >> categories[i].domain & 1 && (!word || names_device_table(word, table))) {
                add_category(tables, xstrdup(table->name), categories[i]);
                found = true;
            }
        }
    }
    return found;
}

void summary_tables_add_all(struct summary_table **tables, const struct category *categories)
{
    static const char vendor[] = "rocm_";
    add_device_tables(tables, categories, NULL);
    for (size_t i = 0; i < arrlenu(categories); i++) {
        const char *category = categories[i].name;
        size_t kept = strncasecmp(category, vendor, strlen(vendor)) == 0 ? strlen(vendor) : 0;
        if (!domain_is_of_device(categories[i].domain))
            add_category(tables, region_table_name(category, kept + strcspn(category + kept, "_")), categories[i]);
    }
}

bool summary_tables_add_named(struct summary_table **tables, const struct category *categories, const char *word)
{
    bool found = add_device_tables(tables, categories, strcasecmp(word, "NONE") == 0 ? NULL : word);
    if (strcasecmp(word, "MARKERS") == 0)
        word = "MARKER";
    for (size_t i = 0; i < arrlenu(categories); i++) {
        if (!domain_is_of_device(categories[i].domain) && starts_with_word(categories[i].name, word)) {
            add_category(tables, region_table_name(word, strlen(word)), categories[i]);
            found = true;
        }
    }
    return found;
}

void summary_tables_free(struct summary_table *tables)
{
    for (size_t i = 0; i < arrlenu(tables); i++) {
        free(tables[i].name);
        free(tables[i].title);
        arrfree(tables[i].categories);
    }
    arrfree(tables);
}

/* The statistics hold each category's name once, so its address identifies it. */
static bool is_in_table(const struct category *category, const void *context)
{
    const struct summary_table *table = context;
    for (size_t i = 0; i < arrlenu(table->categories); i++)
        if (table->categories[i].name == category->name && table->categories[i].domain == category->domain)
            return true;
    return false;
}

struct statistic_list summary_table_rows(const struct summary_table *table, const struct statistics *statistics,
                                         bool by_process)
{
    return statistic_list_select(statistics, is_in_table, table, by_process);
}
