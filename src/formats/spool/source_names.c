#include "formats/spool/source_names.h"

#include "base/array.h"
#include "model/demangle.h"

#include <dwarf.h>

#define OFFLOAD_PREFIX "__omp_offloading_"

enum { MAX_DEPTH = 200 };

/* "__omp_offloading_DEVICE_INODE_function_lLINE", to which the compiler may add more. */
static char *offloading_function(const char *symbol)
{
    const char *start = symbol + strlen(OFFLOAD_PREFIX), *end = NULL;
    for (int field = 0; field < 2 && start; field++) {
        start = strchr(start, '_');
        start = start ? start + 1 : NULL;
    }
    for (const char *at = start; at && (at = strstr(at, "_l")); at++)
        if (at[2] >= '0' && at[2] <= '9')
            end = at;
    return end ? xstrndup(start, (size_t)(end - start)) : NULL;
}

char *source_name_of_symbol(const char *symbol)
{
    /* No language lets a name hold a dot: what follows is the compiler's (.omp_outlined, ._omp_fn.0, .cold). */
    bool is_offloaded = strncmp(symbol, OFFLOAD_PREFIX, strlen(OFFLOAD_PREFIX)) == 0;
    char *function = is_offloaded ? offloading_function(symbol) : xstrndup(symbol, strcspn(symbol, "."));
    char *name = function && *function ? symbol_demangle_name(function) : NULL;
    free(function);
    return name;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* C++'s linkage names add the scope; Fortran's only add noise. */
static const char *symbol_of(Dwarf_Die *function)
{
    const char *linkage = text_of(function, DW_AT_linkage_name), *name = text_of(function, DW_AT_name);
    return linkage && (!name || strncmp(linkage, "_Z", 2) == 0) ? linkage : name;
}

/* Addresses of a function, or of an inlined copy of one. */
struct body {
    uint64_t start, end;
    const char *symbol;
    bool is_inlined;
};

/* Where a function starts in the source. */
struct heading {
    const char *file, *symbol;
    Dwarf_Word line;
};

struct unit_functions {
    Dwarf_Files *files;
    struct body *bodies;      /* array; what is inlined comes after what it is inlined into */
    struct heading *headings; /* array */
};

static void add_bodies(struct unit_functions *functions, Dwarf_Die *entry, const char *symbol, bool is_inlined)
{
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start > 1) /* the linker moves discarded code to 0 or 1 */
            arrput(functions->bodies, ((struct body){start, end, symbol, is_inlined}));
}

/* Not through dwarf_decl_file(), which in elfutils 0.188 aborts on a split unit. */
static void add_heading(struct unit_functions *functions, Dwarf_Die *entry, const char *symbol)
{
    /* "_ZZ" starts the name of what is local to another function, and may end long before that does. */
    if (!symbol || *symbol == '.' || strncmp(symbol, "_ZZ", 3) == 0 || dwarf_hasattr(entry, DW_AT_declaration))
        return;
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0, line = 0;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_line, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &file) != 0 ||
        attribute.cu != entry->cu)
        return;
    struct heading heading = {dwarf_filesrc(functions->files, file, NULL, NULL), symbol, line};
    if (heading.file)
        arrput(functions->headings, heading);
}

/* dwarf_getscopes() would walk the unit for each address, and misses functions that are declared inside others. */
static void add_functions(struct unit_functions *functions, Dwarf_Die *parent, const char *outer_symbol, int depth)
{
    Dwarf_Die entry;
    if (depth > MAX_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        const char *symbol = outer_symbol;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            symbol = symbol_of(&entry);
            /* GCC puts a body inside its function, and names it after a symbol, which for Fortran is no name. */
            if (symbol && outer_symbol && strstr(symbol, "._omp_fn."))
                symbol = outer_symbol;
            add_bodies(functions, &entry, symbol, tag == DW_TAG_inlined_subroutine);
        }
        if (tag == DW_TAG_subprogram)
            add_heading(functions, &entry, symbol);
        add_functions(functions, &entry, symbol, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

struct unit_functions *unit_functions_read(Dwarf_Die *unit)
{
    struct unit_functions *functions = xcalloc(1, sizeof *functions);
    dwarf_getsrcfiles(unit, &functions->files, NULL);
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    add_functions(functions, split.addr ? &split : unit, NULL, 0);
    return functions;
}

void unit_functions_free(struct unit_functions *functions)
{
    if (!functions)
        return;
    arrfree(functions->bodies);
    arrfree(functions->headings);
    free(functions);
}

char *unit_functions_name_address(const struct unit_functions *functions, uint64_t address, const char *symbol)
{
    for (size_t i = arrlenu(functions->bodies); i-- > 0;) {
        const struct body *body = &functions->bodies[i];
        if (address < body->start || address >= body->end)
            continue;
        /* GCC gives no linkage name to a C++ function that is local to its file. */
        if (body->is_inlined || !symbol || strncmp(symbol, "_Z", 2) != 0)
            symbol = body->symbol;
        break;
    }
    return symbol ? source_name_of_symbol(symbol) : NULL;
}

char *unit_functions_name_line(const struct unit_functions *functions, const char *file, uint32_t line)
{
    const struct heading *nearest = NULL;
    for (size_t i = 0; i < arrlenu(functions->headings); i++) {
        const struct heading *heading = &functions->headings[i];
        if (heading->line <= line && (!nearest || heading->line > nearest->line) && strcmp(heading->file, file) == 0)
            nearest = heading;
    }
    return nearest ? source_name_of_symbol(nearest->symbol) : NULL;
}
