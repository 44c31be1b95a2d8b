#include "common/symbols/symbol-table.h"

#include "common/format/catalog.h"
#include "common/symbols/range-index.h"

#include <string.h>

/* A larger string table stays on disk, and each name is read when it is asked for. */
#define MAX_RESIDENT_STRING_BYTES (8u << 20)
#define USUAL_NAME_BYTES 512
#define MAX_ALIASES 64
#define VERSION_IS_HIDDEN 0x8000

/* A range's value is where its name starts. Its tag is made of these; lower makes a better name. */
enum {
    TAG_WEAK = 1 << 0,
    TAG_LOCAL = 1 << 1,
    TAG_UNTYPED = 1 << 2,
    TAG_OLD_VERSION = 1 << 3, /* kept for old programs, as `cfree` is beside `free` */
};

struct BcSymbolTable {
    BcElfFile *file;
    GElf_Shdr strings_header;
    char *strings; /* or NULL, if they stay on disk */
    BcRangeIndex *functions;
    BcRangeIndex *labels; /* each reaches to the end of its section */
    GString *best;
    GString *candidate;
};

static bool read_name_from_disk(BcSymbolTable *self, uint32_t at, size_t max_bytes, GString *name)
{
    g_string_set_size(name, MIN(max_bytes, self->strings_header.sh_size - at));
    if (!bc_elf_file_read(self->file, self->strings_header.sh_offset + at, name->str, name->len))
        return false;
    size_t bytes = strlen(name->str);
    g_string_truncate(name, bytes);
    return true;
}

static bool read_name(BcSymbolTable *self, uint32_t at, GString *name)
{
    if (self->strings) {
        g_string_truncate(name, 0);
        g_string_append_len(name, self->strings + at,
                            (gssize)strnlen(self->strings + at, BC_MAX_TEXT_BYTES));
        return true;
    }
    return read_name_from_disk(self, at, USUAL_NAME_BYTES, name) &&
           (name->len < USUAL_NAME_BYTES || read_name_from_disk(self, at, BC_MAX_TEXT_BYTES, name));
}

static bool load_strings(BcSymbolTable *self, Elf_Scn *section)
{
    GElf_Shdr *header = &self->strings_header;
    if (!gelf_getshdr(section, header) || header->sh_type != SHT_STRTAB ||
        header->sh_flags & SHF_COMPRESSED)
        return false;
    if (header->sh_size > MAX_RESIDENT_STRING_BYTES)
        return true;
    self->strings = g_malloc(header->sh_size + 1);
    self->strings[header->sh_size] = '\0';
    return bc_elf_file_read(self->file, header->sh_offset, self->strings, header->sh_size);
}

/* ARM's $x and $d say what kind of bytes follow, .L labels are the assembler's own, and annobin
 * marks each compilation unit. */
static bool is_marker(BcSymbolTable *self, uint32_t name_at)
{
    if (!read_name(self, name_at, self->candidate))
        return true;
    const char *name = self->candidate->str;
    return name[0] == '$' || name[0] == '.' || name[0] == '\0';
}

static void add_symbol(BcSymbolTable *self, Elf *elf, const GElf_Sym *symbol, uint32_t tag)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || symbol->st_name == 0 ||
        symbol->st_name >= self->strings_header.sh_size || symbol->st_shndx >= SHN_LORESERVE)
        return;

    uint64_t start = symbol->st_value;
    if (bc_elf_file_header(self->file)->e_machine == EM_ARM)
        start &= ~UINT64_C(1); /* the Thumb bit */
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR) || start - section.sh_addr >= section.sh_size ||
        (type == STT_NOTYPE && is_marker(self, symbol->st_name)))
        return;

    tag |= type == STT_NOTYPE ? TAG_UNTYPED : 0;
    tag |= GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? TAG_LOCAL : 0;
    tag |= GELF_ST_BIND(symbol->st_info) == STB_WEAK ? TAG_WEAK : 0;
    if (symbol->st_size > 0)
        bc_range_index_add(self->functions, start, symbol->st_size, symbol->st_name, tag);
    else
        bc_range_index_add(self->labels, start, section.sh_addr + section.sh_size - start,
                           symbol->st_name, tag);
}

static void add_symbols(BcSymbolTable *self, Elf *elf, Elf_Data *symbols, Elf_Data *versions)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        GElf_Versym version;
        bool is_old = gelf_getversym(versions, i, &version) && version & VERSION_IS_HIDDEN;
        add_symbol(self, elf, &symbol, is_old ? TAG_OLD_VERSION : 0);
    }
    bc_range_index_seal(self->functions);
    bc_range_index_seal(self->labels);
}

BcSymbolTable *bc_symbol_table_load(BcElfFile *file, uint32_t type)
{
    g_autoptr(Elf) elf = file ? bc_elf_file_begin(file) : NULL;
    GElf_Shdr header;
    Elf_Data *symbols = bc_elf_section_data(bc_elf_section_of_type(elf, type, &header));
    if (!symbols)
        return NULL;

    g_autoptr(BcSymbolTable) self = g_new0(BcSymbolTable, 1);
    self->file = bc_elf_file_ref(file);
    self->functions = bc_range_index_new();
    self->labels = bc_range_index_new();
    self->best = g_string_new(NULL);
    self->candidate = g_string_new(NULL);
    if (!load_strings(self, elf_getscn(elf, header.sh_link)))
        return NULL;

    Elf_Scn *versions =
        type == SHT_DYNSYM ? bc_elf_section_of_type(elf, SHT_GNU_versym, &header) : NULL;
    add_symbols(self, elf, symbols, bc_elf_section_data(versions));
    return bc_elf_file_is_unchanged(file) ? g_steal_pointer(&self) : NULL;
}

void bc_symbol_table_free(BcSymbolTable *self)
{
    if (!self)
        return;
    bc_elf_file_unref(self->file);
    g_free(self->strings);
    bc_range_index_free(self->functions);
    bc_range_index_free(self->labels);
    g_string_free(self->best, true);
    g_string_free(self->candidate, true);
    g_free(self);
}

/* Cuts `name@VERSION` or `name@@VERSION` to its name, and returns the tag that this adds. Go has
 * import paths with an @ in them, which is followed by a lower-case v. */
static uint32_t cut_version(GString *name)
{
    const char *sign = strchr(name->str, '@');
    if (!sign || sign == name->str || (sign[1] == 'v' && strchr(name->str, '/')))
        return 0;
    uint32_t tag = sign[1] == '@' ? 0 : TAG_OLD_VERSION;
    g_string_truncate(name, sign - name->str);
    return tag;
}

static bool is_better_alias(const GString *name, uint32_t tag, const GString *best,
                            uint32_t best_tag)
{
    size_t underscores = strspn(name->str, "_");
    size_t best_underscores = strspn(best->str, "_");
    if (underscores != best_underscores)
        return underscores < best_underscores;
    if (tag != best_tag)
        return tag < best_tag;
    if (name->len != best->len)
        return name->len < best->len;
    return strcmp(name->str, best->str) < 0;
}

static void choose_alias(BcSymbolTable *self, const BcRangeIndex *index, const BcRange *range,
                         uint64_t address, BcTableSymbol *symbol)
{
    *symbol = (BcTableSymbol){.start = range->start};
    uint32_t best_tag = 0;
    for (int i = 0; i < MAX_ALIASES && range && range->start == symbol->start;
         i++, range = bc_range_index_find_next(index, range, address)) {
        if (!read_name(self, range->value, self->candidate) || self->candidate->len == 0)
            continue;
        uint32_t tag = range->tag | cut_version(self->candidate);
        if (!symbol->name || is_better_alias(self->candidate, tag, self->best, best_tag)) {
            symbol->name = g_string_assign(self->best, self->candidate->str)->str;
            best_tag = tag;
        }
    }
    if (!self->strings && !bc_elf_file_is_unchanged(self->file))
        symbol->name = NULL;
}

bool bc_symbol_table_find(BcSymbolTable *self, uint64_t address, BcTableSymbol *symbol)
{
    const BcRange *range = bc_range_index_find(self->functions, address);
    if (range)
        choose_alias(self, self->functions, range, address, symbol);
    return range;
}

bool bc_symbol_table_find_label(BcSymbolTable *self, uint64_t address, BcTableSymbol *symbol)
{
    const BcRange *label = bc_range_index_floor(self->labels, address);
    if (!label || !bc_range_holds(label, address))
        return false;
    /* A label at or inside a function of known size ends with that function. */
    const BcRange *function = bc_range_index_floor(self->functions, address);
    if ((function && function->start >= label->start) ||
        bc_range_index_find(self->functions, label->start))
        return false;
    choose_alias(self, self->labels, label, address, symbol);
    return true;
}
