#include "base/memory.h"
#include "base/paged_table.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ITEM_WORDS = 32, COUNT = 60000 }; /* many times what stays in memory */

static void expect_item(struct paged_table *table, uint64_t id, uint64_t wanted)
{
    const uint64_t *item = paged_table_find(table, id);
    assert_int_equal(item ? item[ITEM_WORDS - 1] : 0, wanted);
}

/* Ids are `spacing` apart. As each is set, an earlier one is changed and another is read. */
static void change_and_check(uint64_t spacing)
{
    struct paged_table table = {.item_size = ITEM_WORDS * sizeof(uint64_t)};
    uint64_t *values = xcalloc(COUNT, sizeof *values);
    srand48(1);
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t changed = i % 16 ? i : (uint64_t)lrand48() % (i + 1), read = i - (uint64_t)lrand48() % (i + 1);
        ((uint64_t *)paged_table_at(&table, changed * spacing))[ITEM_WORDS - 1] = values[changed] = i + 1;
        if (i % 8 == 0)
            expect_item(&table, read * spacing, values[read]);
    }
    for (uint64_t i = COUNT; i-- > 0;)
        expect_item(&table, i * spacing, values[i]);
    struct error err;
    assert_true(paged_table_close(&table, &err));
    free(values);
}

static void full_pages_come_back_as_last_changed(void **state)
{
    (void)state;
    change_and_check(1);
}

static void sparse_pages_come_back_as_last_changed(void **state)
{
    (void)state;
    change_and_check(5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(full_pages_come_back_as_last_changed),
        cmocka_unit_test(sparse_pages_come_back_as_last_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
