#include "common/symbols/name-chain.h"

#include "common/symbols/demangle.h"
#include "common/symbols/function-extents.h"
#include "common/symbols/go-names.h"
#include "common/symbols/mini-debug-info.h"
#include "common/symbols/plt.h"
#include "common/symbols/python-methods.h"
#include "common/symbols/source-lines.h"
#include "common/symbols/symbol-table.h"
#include "common/symbols/tail-jump.h"

/* MiniDebugInfo has only the names that .dynsym lacks, so it comes last: they are the odd aliases.
 */
typedef enum {
    TABLE_SYMTAB,
    TABLE_SEPARATE,
    TABLE_DYNSYM,
    TABLE_MINI,
    N_TABLES,
} TableKind;

struct BcNameChain {
    BcDebugSearch *search;
    BcElfFile *file;
    uint64_t max_dwarf_bytes;

    BcGoNames *go; /* or NULL */
    BcSymbolTable *tables[N_TABLES];
    bool tried_table[N_TABLES];
    BcPlt *plt;
    bool tried_plt;
    BcRangeIndex *extents;
    BcPythonMethods *methods;
    bool tried_methods;
    BcSourceLines *source;
    bool tried_source;
    GError *source_error;

    GString *name; /* of the last answer; empty where it has none */
    BcSourceLine line;
};

typedef bool (*FindFunc)(BcSymbolTable *table, uint64_t address, BcTableSymbol *symbol);

BcNameChain *bc_name_chain_new(BcDebugSearch *search, const BcGoTable *go_table,
                               uint64_t max_dwarf_bytes)
{
    BcNameChain *self = g_new0(BcNameChain, 1);
    self->search = search;
    self->file = bc_debug_search_binary(search);
    self->max_dwarf_bytes = max_dwarf_bytes;
    self->go = go_table ? bc_go_names_new(go_table) : NULL;
    self->name = g_string_new(NULL);
    return self;
}

void bc_name_chain_free(BcNameChain *self)
{
    if (!self)
        return;
    for (TableKind kind = 0; kind < N_TABLES; kind++)
        bc_symbol_table_free(self->tables[kind]);
    g_clear_pointer(&self->go, bc_go_names_free);
    bc_plt_free(self->plt);
    bc_range_index_free(self->extents);
    g_clear_pointer(&self->methods, bc_python_methods_free);
    bc_source_lines_free(self->source);
    g_clear_error(&self->source_error);
    g_string_free(self->name, true);
    g_free(self);
}

static BcSymbolTable *load_table(BcNameChain *self, TableKind kind)
{
    if (kind == TABLE_SEPARATE)
        return bc_symbol_table_load(bc_debug_search_separate_file(self->search), SHT_SYMTAB);
    if (kind != TABLE_MINI)
        return bc_symbol_table_load(self->file, kind == TABLE_SYMTAB ? SHT_SYMTAB : SHT_DYNSYM);
    if (self->tables[TABLE_SEPARATE])
        return NULL;
    g_autoptr(BcElfFile) unpacked = bc_mini_debug_info_open(self->file);
    return bc_symbol_table_load(unpacked, SHT_SYMTAB);
}

static BcSymbolTable *table(BcNameChain *self, TableKind kind)
{
    if (!self->tried_table[kind])
        self->tables[kind] = load_table(self, kind);
    self->tried_table[kind] = true;
    return self->tables[kind];
}

static const BcRangeIndex *extents(BcNameChain *self)
{
    if (!self->extents)
        self->extents = bc_function_extents_load(self->file);
    return self->extents;
}

static const char *method_name(BcNameChain *self, uint64_t start)
{
    if (!self->tried_methods)
        self->methods = bc_python_methods_load(self->file, extents(self));
    self->tried_methods = true;
    return self->methods ? bc_python_methods_name(self->methods, start) : NULL;
}

static BcPlt *plt(BcNameChain *self)
{
    if (!self->tried_plt)
        self->plt = bc_plt_load(self->file);
    self->tried_plt = true;
    return self->plt;
}

static BcSourceLines *source(BcNameChain *self)
{
    if (!self->tried_source) {
        BcDwarfFile *file =
            bc_dwarf_file_open(self->search, self->max_dwarf_bytes, &self->source_error);
        self->source = file ? bc_source_lines_new(file) : NULL;
    }
    self->tried_source = true;
    return self->source;
}

static bool find_in_tables(BcNameChain *self, FindFunc find, uint64_t address, BcTableSymbol *found)
{
    for (TableKind kind = 0; kind < N_TABLES; kind++) {
        if (table(self, kind) && find(table(self, kind), address, found))
            return true;
    }
    return false;
}

static bool take_symbol(BcNameChain *self, BcTableSymbol found, uint64_t *start)
{
    *start = found.start;
    if (found.name)
        bc_demangle_append(self->name, found.name);
    return true;
}

static bool find_function(BcNameChain *self, uint64_t address, uint64_t *start)
{
    BcTableSymbol found;
    return find_in_tables(self, bc_symbol_table_find, address, &found) &&
           take_symbol(self, found, start);
}

static bool find_stub(BcNameChain *self, uint64_t address, uint64_t *start)
{
    BcPltStub stub;
    if (!plt(self) || !bc_plt_find(plt(self), address, &stub))
        return false;
    BcTableSymbol target = {.name = stub.target};
    if (stub.resolver)
        find_in_tables(self, bc_symbol_table_find_indirect, stub.resolver, &target);
    take_symbol(self, (BcTableSymbol){stub.start, target.name}, start);
    if (target.name)
        g_string_append(self->name, "@plt");
    return true;
}

static bool label_reaches(BcNameChain *self, uint64_t label, uint64_t address)
{
    const BcRange *own = bc_range_index_find(extents(self), label);
    if (own)
        return bc_range_holds(own, address);
    const BcRange *last = bc_range_index_floor(extents(self), address);
    return !last || last->start < label;
}

static bool find_label(BcNameChain *self, uint64_t address, uint64_t *start)
{
    BcTableSymbol nearest = {0};
    for (TableKind kind = 0; kind < N_TABLES; kind++) {
        BcTableSymbol found;
        if (table(self, kind) && bc_symbol_table_find_label(table(self, kind), address, &found) &&
            (!nearest.name || found.start > nearest.start))
            nearest = found;
    }
    return nearest.name && label_reaches(self, nearest.start, address) &&
           take_symbol(self, nearest, start);
}

static bool find_in_dwarf(BcNameChain *self, const BcSourcePlace *place, uint64_t *start)
{
    if (!place->has_function)
        return false;
    const char *name = bc_source_lines_function_name(source(self));
    g_string_assign(self->name, name ? name : "");
    *start = place->function_start;
    return true;
}

static bool find_extent(BcNameChain *self, uint64_t address, uint64_t *start)
{
    const BcRange *extent = bc_range_index_find(extents(self), address);
    if (!extent)
        return false;
    BcTableSymbol entry;
    bool is_vdso_body =
        bc_elf_file_is_in_memory(self->file) && table(self, TABLE_DYNSYM) &&
        bc_tail_jump_find(self->file, table(self, TABLE_DYNSYM), extent->start, &entry);
    const char *name = is_vdso_body ? entry.name : method_name(self, extent->start);
    return take_symbol(self, (BcTableSymbol){extent->start, name}, start);
}

bool bc_name_chain_lookup(BcNameChain *self, uint64_t address, BcSymbol *symbol)
{
    if (self->go && bc_go_names_lookup(self->go, address, symbol))
        return true;

    BcSourcePlace place;
    if (!source(self) || !bc_source_lines_find(source(self), address, &place))
        place = (BcSourcePlace){.lines = &self->line, .n_lines = 1};

    g_string_truncate(self->name, 0);
    uint64_t start;
    if (!find_function(self, address, &start) && !find_stub(self, address, &start) &&
        !find_label(self, address, &start) && !find_in_dwarf(self, &place, &start) &&
        !find_extent(self, address, &start))
        return false;

    place.lines[0].function = self->name->len > 0 ? self->name->str : NULL;
    *symbol = (BcSymbol){start, NULL, place.lines, place.n_lines};
    return true;
}

const char *bc_name_chain_gap(BcNameChain *self)
{
    if (!bc_elf_file_is_unchanged(self->file))
        return "it was rewritten in place while in use\n"
               "  to add the names, read the report with --symbols and a copy of the old build";
    if (self->source_error)
        return self->source_error->message;
    if (self->source)
        return bc_source_lines_gap(self->source);
    return bc_debug_search_refusal(self->search);
}
