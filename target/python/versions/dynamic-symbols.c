#include "target/python/versions/dynamic-symbols.h"

#include <string.h>

#define MAX_DYNAMIC_BYTES 4096
#define MAX_CHAIN 1024
#define MAX_IMPORTS 16
#define MAX_NAME_BYTES 64
#define RELOCATIONS_PER_READ 1024

static bool is_wide(const BcDynamicSymbols *self)
{
    return bc_elf_file_header(self->file)->e_ident[EI_CLASS] == ELFCLASS64;
}

static bool read_part(const BcDynamicSymbols *self, const GElf_Shdr *table, uint64_t at,
                      void *buffer, size_t bytes)
{
    return at <= table->sh_size && bytes <= table->sh_size - at &&
           bc_elf_file_read(self->file, table->sh_offset + at, buffer, bytes);
}

bool bc_dynamic_symbols_read(const BcDynamicSymbols *self, uint64_t address, void *buffer,
                             size_t bytes)
{
    GElf_Shdr place;
    return bc_elf_file_locate(self->file, address, &place) &&
           read_part(self, &place, 0, buffer, bytes);
}

/* bc_elf_file_dynamic_value() starts libelf for each tag, which is too slow for every mapping. */
static void read_tags(const BcDynamicSymbols *self, uint64_t values[DT_NUM], uint64_t *gnu_hash)
{
    const GElf_Phdr *segment = bc_elf_file_segment_of_type(self->file, PT_DYNAMIC);
    uint8_t entries[MAX_DYNAMIC_BYTES];
    size_t bytes = segment ? MIN(segment->p_filesz, sizeof entries) : 0;
    if (bytes == 0 || !bc_elf_file_read(self->file, segment->p_offset, entries, bytes))
        return;
    size_t word_bytes = is_wide(self) ? 8 : 4;
    for (size_t at = 0; at + 2 * word_bytes <= bytes; at += 2 * word_bytes) {
        uint64_t tag = 0;
        uint64_t value = 0;
        memcpy(&tag, entries + at, word_bytes);
        memcpy(&value, entries + at + word_bytes, word_bytes);
        if (tag == DT_NULL)
            break;
        if (tag < DT_NUM)
            values[tag] = value;
        else if (tag == DT_GNU_HASH)
            *gnu_hash = value;
    }
}

static bool locate(BcElfFile *file, uint64_t address, uint64_t max_bytes, GElf_Shdr *place)
{
    if (address == 0 || !bc_elf_file_locate(file, address, place))
        return false;
    place->sh_size = MIN(place->sh_size, MIN(max_bytes, BC_ELF_MAX_SECTION_BYTES));
    return true;
}

bool bc_dynamic_symbols_init(BcDynamicSymbols *self, BcElfFile *file)
{
    *self = (BcDynamicSymbols){.file = file};
    if (bc_elf_file_header(file)->e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    uint64_t tags[DT_NUM] = {0};
    uint64_t gnu_hash = 0;
    read_tags(self, tags, &gnu_hash);
    self->is_gnu_hash = gnu_hash != 0;
    locate(file, tags[DT_RELA], tags[DT_RELASZ], &self->relocations[0]);
    locate(file, tags[DT_JMPREL], tags[DT_PLTRELSZ], &self->relocations[1]);
    return locate(file, tags[DT_SYMTAB], UINT64_MAX, &self->symbols) &&
           locate(file, tags[DT_STRTAB], tags[DT_STRSZ], &self->strings) &&
           locate(file, gnu_hash ? gnu_hash : tags[DT_HASH], UINT64_MAX, &self->hashes);
}

static bool read_symbol(const BcDynamicSymbols *self, uint64_t index, GElf_Sym *symbol)
{
    if (is_wide(self))
        return read_part(self, &self->symbols, index * sizeof *symbol, symbol, sizeof *symbol);
    Elf32_Sym narrow;
    if (!read_part(self, &self->symbols, index * sizeof narrow, &narrow, sizeof narrow))
        return false;
    *symbol = (GElf_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                         narrow.st_shndx, narrow.st_value, narrow.st_size};
    return true;
}

/* A long name is cut, and one that cannot be read is empty. */
static void read_name(const BcDynamicSymbols *self, const GElf_Sym *symbol,
                      char name[MAX_NAME_BYTES])
{
    size_t bytes = MIN(MAX_NAME_BYTES - 1, self->strings.sh_size - symbol->st_name);
    name[read_part(self, &self->strings, symbol->st_name, name, bytes) ? bytes : 0] = '\0';
}

static bool defines(const BcDynamicSymbols *self, uint64_t index, const char *name,
                    GElf_Sym *symbol)
{
    if (!read_symbol(self, index, symbol) || symbol->st_shndx == SHN_UNDEF)
        return false;
    char found[MAX_NAME_BYTES];
    read_name(self, symbol, found);
    return g_str_equal(found, name);
}

/* 0 past the end. */
static uint32_t hash_word(const BcDynamicSymbols *self, uint64_t index)
{
    uint32_t word;
    return read_part(self, &self->hashes, index * sizeof word, &word, sizeof word) ? word : 0;
}

static bool find_by_gnu_hash(const BcDynamicSymbols *self, const char *name, GElf_Sym *symbol)
{
    struct {
        uint32_t n_buckets, first_symbol, n_filters, shift;
    } header;
    if (!read_part(self, &self->hashes, 0, &header, sizeof header) || header.n_buckets == 0)
        return false;
    uint32_t hash = (uint32_t)elf_gnu_hash(name);
    uint64_t buckets = 4 + (uint64_t)header.n_filters * (is_wide(self) ? 2 : 1);
    uint64_t first = hash_word(self, buckets + hash % header.n_buckets);
    if (first == STN_UNDEF || first < header.first_symbol)
        return false;
    for (uint64_t index = first; index < first + MAX_CHAIN; index++) {
        uint32_t entry = hash_word(self, buckets + header.n_buckets + index - header.first_symbol);
        if ((entry | 1) == (hash | 1) && defines(self, index, name, symbol))
            return true;
        if (entry & 1)
            break;
    }
    return false;
}

static bool find_by_old_hash(const BcDynamicSymbols *self, const char *name, GElf_Sym *symbol)
{
    uint64_t n_buckets = hash_word(self, 0);
    uint32_t index = n_buckets ? hash_word(self, 2 + elf_hash(name) % n_buckets) : STN_UNDEF;
    for (int step = 0; index != STN_UNDEF && step < MAX_CHAIN; step++) {
        if (defines(self, index, name, symbol))
            return true;
        index = hash_word(self, 2 + n_buckets + index);
    }
    return false;
}

bool bc_dynamic_symbols_find(const BcDynamicSymbols *self, const char *name, GElf_Sym *symbol)
{
    return self->is_gnu_hash ? find_by_gnu_hash(self, name, symbol)
                             : find_by_old_hash(self, name, symbol);
}

static const char *imported_name(const BcDynamicSymbols *self, const Elf64_Rela *relocation,
                                 const char *const *names)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    bool fills_slot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                      type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
    GElf_Sym symbol;
    if (!fills_slot || !read_symbol(self, ELF64_R_SYM(relocation->r_info), &symbol) ||
        symbol.st_shndx != SHN_UNDEF)
        return NULL;
    char name[MAX_NAME_BYTES];
    read_name(self, &symbol, name);
    while (*names && !g_str_equal(*names, name))
        names++;
    return *names;
}

GArray *bc_dynamic_symbols_imports(const BcDynamicSymbols *self, const char *const *names)
{
    GArray *imports = g_array_new(false, false, sizeof(BcImport));
    for (size_t t = 0; t < G_N_ELEMENTS(self->relocations); t++) {
        const GElf_Shdr *table = &self->relocations[t];
        Elf64_Rela block[RELOCATIONS_PER_READ];
        for (uint64_t at = 0; at < table->sh_size; at += sizeof block) {
            size_t bytes = MIN(sizeof block, table->sh_size - at);
            if (!read_part(self, table, at, block, bytes))
                break;
            for (size_t i = 0; i < bytes / sizeof block[0]; i++) {
                BcImport import = {block[i].r_offset, imported_name(self, &block[i], names)};
                if (import.name && imports->len < MAX_IMPORTS)
                    g_array_append_val(imports, import);
            }
        }
    }
    return imports;
}
