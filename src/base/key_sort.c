/* A radix sort, from the lowest digit up, that passes over the bits in which all keys agree. */
#include "base/key_sort.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, INSERTION_LIMIT = 128 };

static void sort_by_insertion(struct heap_item *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct heap_item moved = items[i];
        size_t place = i;
        for (; place > 0 && moved.key < items[place - 1].key; place--)
            items[place] = items[place - 1];
        items[place] = moved;
    }
}

static void sort_by_digit(struct heap_item *to, const struct heap_item *from, size_t count, unsigned shift)
{
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

static void sort_by_bits(struct heap_item *items, size_t count, uint64_t varying)
{
    struct heap_item *spare = xmalloc(count * sizeof *spare), *sorted = items;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        struct heap_item *to = sorted == items ? spare : items;
        sort_by_digit(to, sorted, count, shift);
        sorted = to;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    if (sorted != items)
        memcpy(items, sorted, count * sizeof *items);
    free(spare);
}

void sort_by_key(struct heap_item *items)
{
    size_t count = arrlenu(items);
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i - 1].key ^ items[i].key;
        is_sorted &= items[i - 1].key <= items[i].key;
    }
    if (count <= INSERTION_LIMIT)
        sort_by_insertion(items, count);
    else if (!is_sorted)
        sort_by_bits(items, count, varying);
}

/* In place, one cycle of the new order after another. */
void sort_items_by_key(void *items, size_t count, size_t size, key_finder *key_of, const void *context)
{
    char *bytes = items;
    size_t in_order = 1;
    while (in_order < count &&
           key_of(bytes + (in_order - 1) * size, context) <= key_of(bytes + in_order * size, context))
        in_order++;
    if (in_order >= count)
        return;
    char *held = xmalloc(size);
    struct heap_item *order = NULL;
    arrsetlen(order, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct heap_item){key_of(bytes + i * size, context), i};
    sort_by_key(order);
    for (size_t first = 0; first < count; first++) {
        if (order[first].value == first)
            continue;
        memcpy(held, bytes + first * size, size);
        for (size_t place = first, source; (source = order[place].value) != place; place = source) {
            memcpy(bytes + place * size, source == first ? held : bytes + source * size, size);
            order[place].value = place;
        }
    }
    arrfree(order);
    free(held);
}
