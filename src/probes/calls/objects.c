#include "probes/calls/objects.h"

#include "probes/common/modules.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HIDDEN_VERSION = 0x8000 };

#if defined(__x86_64__)
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#else
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#endif

struct visitor {
    void (*visit)(void *data);
    void *data;
};

static int visit_once(struct dl_phdr_info *first, size_t size, void *data)
{
    (void)first, (void)size;
    struct visitor *visitor = data;
    visitor->visit(visitor->data);
    return 1;
}

void objects_visit(void (*visit)(void *data), void *data)
{
    dl_iterate_phdr(visit_once, &(struct visitor){visit, data});
}

const struct link_map *object_first(void)
{
    return _r_debug.r_map;
}

const struct link_map *object_at(const void *address)
{
    struct code_range code;
    const char *name;
    const struct link_map *object = modules_locate(address, &code, &name) ? object_first() : NULL;
    while (object && object->l_name != name)
        object = object->l_next;
    return object;
}

static const ElfW(Dyn) * find_entry(const struct link_map *object, ElfW(Sxword) tag, size_t index)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && index-- == 0)
            return entry;
    return NULL;
}

/* The loader relocates the entries of a dynamic section only where that is writable. */
static const void *find_table(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = find_entry(object, tag, 0);
    if (!entry)
        return NULL;
    return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0));
}

static const char *find_string(const struct link_map *object, ElfW(Sxword) tag, size_t index)
{
    const ElfW(Dyn) *entry = find_entry(object, tag, index);
    return entry ? (const char *)find_table(object, DT_STRTAB) + entry->d_un.d_val : NULL;
}

const char *object_needed(const struct link_map *object, size_t index)
{
    return find_string(object, DT_NEEDED, index);
}

bool object_is_named(const struct link_map *object, const char *needed_name)
{
    const char *soname = find_string(object, DT_SONAME, 0), *slash = strrchr(object->l_name, '/');
    return (soname && strcmp(soname, needed_name) == 0) || strcmp(object->l_name, needed_name) == 0 ||
           (slash && strcmp(slash + 1, needed_name) == 0);
}

const struct link_map *object_named(const char *needed_name)
{
    const struct link_map *object = object_first();
    while (object && !object_is_named(object, needed_name))
        object = object->l_next;
    return object;
}

/* The symbols among which the name must be, by either kind of hash table. */
static void find_candidates(const struct link_map *object, const char *name, uint32_t *first, uint32_t *end)
{
    const uint32_t *header = find_table(object, DT_GNU_HASH);
    if (!header) {
        header = find_table(object, DT_HASH);
        *first = 0;
        *end = header ? header[1] : 0;
        return;
    }
    uint32_t hash = 5381, bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    const uint32_t *buckets = header + 4 + filter_words * (sizeof(ElfW(Addr)) / 4), *chains = buckets + bucket_count;
    *first = *end = bucket_count ? buckets[hash % bucket_count] : 0;
    while (*first && !(chains[(*end)++ - first_hashed] & 1))
        ;
}

void *object_function(const struct link_map *object, const char *symbol)
{
    const ElfW(Sym) *symbols = find_table(object, DT_SYMTAB);
    const ElfW(Half) *versions = find_table(object, DT_VERSYM);
    const char *names = find_table(object, DT_STRTAB);
    uint32_t i, end;
    for (find_candidates(object, symbol, &i, &end); i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            !(versions && versions[i] & HIDDEN_VERSION) && strcmp(names + symbols[i].st_name, symbol) == 0)
            return (void *)(object->l_addr + symbols[i].st_value);
    return NULL;
}

static size_t find_number(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = find_entry(object, tag, 0);
    return entry ? entry->d_un.d_val : 0;
}

static struct relocations find_relocations(const struct link_map *object, ElfW(Sxword) tag, ElfW(Sxword) size_tag,
                                           size_t skipped)
{
    const ElfW(Rela) *first = find_table(object, tag);
    if (!first)
        return (struct relocations){0};
    return (struct relocations){first + skipped, first + find_number(object, size_tag) / sizeof *first};
}

struct imports object_imports(const struct link_map *object)
{
    return (struct imports){object,
                            find_table(object, DT_SYMTAB),
                            find_table(object, DT_STRTAB),
                            {find_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0),
                             find_relocations(object, DT_RELA, DT_RELASZ, find_number(object, DT_RELACOUNT))}};
}

bool imports_next(struct imports *imports, struct import *import)
{
    for (struct relocations *table = imports->tables; table < imports->tables + 2; table++) {
        while (table->next != table->end) {
            const ElfW(Rela) *relocation = table->next++;
            const ElfW(Sym) *symbol = &imports->symbols[ELF64_R_SYM(relocation->r_info)];
            uint32_t type = ELF64_R_TYPE(relocation->r_info);
            if ((type == JUMP_SLOT || type == ADDRESS_SLOT) && symbol->st_shndx == SHN_UNDEF) {
                *import = (struct import){imports->names + symbol->st_name,
                                          (void **)(imports->object->l_addr + relocation->r_offset),
                                          ELF64_ST_BIND(symbol->st_info) == STB_WEAK};
                return true;
            }
        }
    }
    return false;
}

/* The loader protects the pages up to, but not with, the one that the segment ends in. */
static int is_read_only(struct dl_phdr_info *object, size_t size, void *page)
{
    (void)size;
    uintptr_t page_mask = -(uintptr_t)getpagesize();
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & page_mask) &&
            (uintptr_t)page < (end & page_mask))
            return 1;
    }
    return 0;
}

void object_set_import(struct import import, void *code)
{
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)import.slot & -page_size);
    bool was_read_only = dl_iterate_phdr(is_read_only, page);
    if (was_read_only && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(import.slot, code, __ATOMIC_RELEASE);
    if (was_read_only)
        mprotect(page, page_size, PROT_READ);
}
