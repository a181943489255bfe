/* This uses libdw and libelf directly: libdwfl's search for debug information may ask a debuginfod server. */
#include "formats/spool/code_file.h"

#include "base/array.h"
#include "base/buffer.h"
#include "base/files.h"
#include "base/map.h"
#include "formats/spool/source_names.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* Addresses that belong to one function or one compilation unit. */
struct extent {
    uint64_t start, end;
    union {
        const char *symbol;
        Dwarf_Die unit;
    };
};

struct code_file {
    Elf *loaded, *debug; /* the file itself and its separate debug file; either may be NULL */
    Dwarf *dwarf;
    struct extent *symbols, *units; /* arrays, sorted by start */
    struct map functions;           /* of the units that have been asked about */
};

static bool is_same_build(Elf *elf, const struct stat *status, const struct spool_module *module)
{
    if (!module->build_id_size)
        return (uint64_t)status->st_size == module->file_size &&
               (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec == module->modified_ns;
    const void *id = NULL;
    return dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)module->build_id_size &&
           memcmp(id, module->build_id, module->build_id_size) == 0;
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static Elf *open_same_build(const char *path, const struct spool_module *module)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);

    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && (elf_kind(elf) != ELF_K_ELF || !is_same_build(elf, &status, module) || elf_cntl(elf, ELF_C_FDREAD))) {
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

/* Looks where gdb does: by build id, then by the name that the file links to. */
static Elf *open_debug_file(Elf *loaded, const char *path, const struct spool_module *module)
{
    if (!module->build_id_size)
        return NULL;
    struct buffer id = {0};
    for (uint32_t i = 0; i < module->build_id_size; i++)
        buffer_printf(&id, i == 1 ? "/%02x" : "%02x", module->build_id[i]);
    char **candidates = NULL;
    arrput(candidates, xasprintf(DEBUG_FOLDER "/.build-id/%.*s.debug", (int)id.length, id.data));
    buffer_free(&id);

    GElf_Word checksum = 0;
    const char *link = loaded ? dwelf_elf_gnu_debuglink(loaded, &checksum) : NULL;
    if (link) {
        char *folder = path_folder(path);
        arrput(candidates, xasprintf("%s/%s", folder, link));
        arrput(candidates, xasprintf("%s/.debug/%s", folder, link));
        arrput(candidates, xasprintf(DEBUG_FOLDER "%s/%s", folder, link));
        free(folder);
    }
    Elf *debug = NULL;
    for (size_t i = 0; !debug && i < arrlenu(candidates); i++)
        debug = open_same_build(candidates[i], module);
    array_free_strings(candidates);
    return debug;
}

/* Only a symbol with a size can claim an address: in a stripped file the nearest one is usually another function. */
static void add_symbols(struct code_file *file, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size || symbol.st_shndx == SHN_UNDEF)
                continue;
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name)
                arrput(file->symbols,
                       ((struct extent){symbol.st_value, symbol.st_value + symbol.st_size, .symbol = name}));
        }
    }
}

/* dwarf_addrdie() needs .debug_aranges, which clang does not write. */
static void add_units(struct code_file *file)
{
    Dwarf_Die unit;
    for (Dwarf_CU *each = NULL; dwarf_get_units(file->dwarf, each, &each, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base = 0, start = 0, end = 0;
        for (ptrdiff_t at = 0; unit.addr && (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
            if (start > 1 && start < end) /* the linker moves discarded code to 0 or 1 */
                arrput(file->units, ((struct extent){start, end, .unit = unit}));
    }
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static struct extent *find_extent(struct extent *extents, uint64_t address)
{
    size_t low = 0, high = arrlenu(extents);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (extents[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < extents[low - 1].end ? &extents[low - 1] : NULL;
}

struct code_file *code_file_open(const char *path, const struct spool_module *module)
{
    struct code_file file = {.loaded = open_same_build(path, module)};
    file.dwarf = file.loaded ? dwarf_begin_elf(file.loaded, DWARF_C_READ, NULL) : NULL;
    if (!file.dwarf) {
        file.debug = open_debug_file(file.loaded, path, module);
        file.dwarf = file.debug ? dwarf_begin_elf(file.debug, DWARF_C_READ, NULL) : NULL;
    }
    if (!file.loaded && !file.debug)
        return NULL;

    add_symbols(&file, file.loaded);
    add_symbols(&file, file.debug);
    arrsort(file.symbols, compare_extents);
    if (file.dwarf)
        add_units(&file);
    arrsort(file.units, compare_extents);
    return memcpy(xmalloc(sizeof file), &file, sizeof file);
}

void code_file_close(struct code_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->functions.capacity; i++)
        unit_functions_free(map_as_pointer(file->functions.entries[i].value));
    map_free(&file->functions);
    arrfree(file->symbols);
    arrfree(file->units);
    dwarf_end(file->dwarf);
    elf_end(file->debug);
    elf_end(file->loaded);
    free(file);
}

static const struct unit_functions *functions_of(struct code_file *file, Dwarf_Die *unit)
{
    struct unit_functions *functions = map_as_pointer(map_get(&file->functions, (uintptr_t)unit->addr));
    if (!functions) {
        functions = unit_functions_read(unit);
        map_put(&file->functions, (uintptr_t)unit->addr, (uintptr_t)functions);
    }
    return functions;
}

static struct source_place find_in_unit(struct code_file *file, Dwarf_Die *unit, uint64_t address, const char *symbol)
{
    const struct unit_functions *functions = functions_of(file, unit);
    struct source_place place = {.function = unit_functions_name_address(functions, address, symbol)};

    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!path || dwarf_lineno(row, &line) != 0 || line <= 0)
        return place;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    place.file = folder && *folder == '/' ? path_join(folder, path) : xstrdup(path);
    place.line = (uint32_t)line;
    if (!place.function)
        place.function = unit_functions_name_line(functions, path, place.line);
    return place;
}

struct source_place code_file_find(struct code_file *file, uint64_t address)
{
    struct extent *unit = find_extent(file->units, address), *covering = find_extent(file->symbols, address);
    const char *symbol = covering ? covering->symbol : NULL;
    struct source_place place = unit ? find_in_unit(file, &unit->unit, address, symbol) : (struct source_place){0};
    if (!place.function && symbol)
        place.function = source_name_of_symbol(symbol);
    return place;
}
