#include "common/symbols/binary.h"

#include "common/symbols/demangle.h"
#include "common/symbols/symbol-table.h"

#include <string.h>

struct BcBinary {
    BcElfFile *file;
    bool is_program;
    bool is_loaded;
    BcSymbolTable *table;
    GString *name;
    BcSourceLine line;
};

static bool is_program(BcElfFile *file)
{
    const GElf_Phdr *segment;
    for (size_t i = 0; (segment = bc_elf_file_segment(file, i)); i++) {
        if (segment->p_type == PT_INTERP)
            return true;
    }
    return bc_elf_file_header(file)->e_type == ET_EXEC;
}

static BcBinary *binary_new(BcElfFile *file)
{
    if (!file)
        return NULL;
    BcBinary *self = g_atomic_rc_box_new0(BcBinary);
    self->file = file;
    self->is_program = is_program(file);
    self->name = g_string_new(NULL);
    return self;
}

BcBinary *bc_binary_open(int fd, const char *path, int root_fd, GError **error)
{
    return binary_new(bc_elf_file_open(fd, path, error));
}

BcBinary *bc_binary_new_from_memory(const void *image, size_t bytes, GError **error)
{
    void *copy = bytes > 0 ? memcpy(g_malloc(bytes), image, bytes) : NULL;
    return binary_new(bc_elf_file_new_take(copy, bytes, error));
}

BcBinary *bc_binary_ref(BcBinary *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void binary_clear(void *data)
{
    BcBinary *self = data;
    bc_symbol_table_free(self->table);
    g_string_free(self->name, true);
    bc_elf_file_unref(self->file);
}

void bc_binary_unref(BcBinary *self)
{
    if (self)
        g_atomic_rc_box_release_full(self, binary_clear);
}

const char *bc_binary_build_id(const BcBinary *self)
{
    return bc_elf_file_build_id(self->file);
}

bool bc_binary_is_program(const BcBinary *self)
{
    return self->is_program;
}

/* A mapping starts on a page boundary, so perhaps before its segment does. */
bool bc_binary_address_of_mapping(const BcBinary *self, uint64_t file_offset, uint64_t *address)
{
    const GElf_Phdr *segment;
    for (size_t i = 0; (segment = bc_elf_file_segment(self->file, i)); i++) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *address = segment->p_vaddr - segment->p_offset + file_offset;
            return true;
        }
    }
    return false;
}

uint64_t bc_binary_entry_point(const BcBinary *self)
{
    return bc_elf_file_header(self->file)->e_entry;
}

bool bc_binary_is_unchanged(BcBinary *self)
{
    return bc_elf_file_is_unchanged(self->file);
}

Elf *bc_binary_open_elf(BcBinary *self)
{
    return bc_elf_file_begin(self->file);
}

BcBinary *bc_binary_open_debug_file(BcBinary *self)
{
    return NULL; /* separate debug files are not searched yet */
}

bool bc_binary_lookup(BcBinary *self, uint64_t address, BcSymbol *symbol)
{
    if (!self->is_loaded) {
        self->is_loaded = true;
        self->table = bc_symbol_table_load(self->file, SHT_SYMTAB);
        if (!self->table)
            self->table = bc_symbol_table_load(self->file, SHT_DYNSYM);
    }
    BcTableSymbol found;
    if (!self->table || !bc_symbol_table_find(self->table, address, &found) || !found.name)
        return false;
    bc_demangle_append(g_string_truncate(self->name, 0), found.name);
    self->line.function = self->name->str;
    *symbol = (BcSymbol){found.start, NULL, &self->line, 1};
    return true;
}
