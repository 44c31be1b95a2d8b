#include "common/symbols/binary-private.h"

#include "common/symbols/go-file.h"
#include "common/symbols/name-chain.h"

#include <string.h>

#define DEFAULT_MAX_DWARF_BYTES (256u << 20)

struct BcBinary {
    BcDebugSearch *search;
    BcElfFile *file; /* the search's */
    bool is_program;
    uint64_t max_dwarf_bytes;
    BcNameChain *names; /* NULL until the first look-up */
    gsize tried_go_table;
    BcGoTable *go_table;
    const char *go_gap;
};

/* An interpreter proves nothing: libc has one, and a static PIE has none. */
static bool is_program(BcElfFile *file)
{
    uint64_t value;
    return bc_elf_file_header(file)->e_type == ET_EXEC ||
           (bc_elf_file_dynamic_value(file, DT_FLAGS_1, &value) && value & DF_1_PIE) ||
           (bc_elf_file_segment_of_type(file, PT_INTERP) &&
            !bc_elf_file_dynamic_value(file, DT_SONAME, &value));
}

BcBinary *bc_binary_new_take(BcDebugSearch *search)
{
    if (!search)
        return NULL;
    BcBinary *self = g_atomic_rc_box_new0(BcBinary);
    self->search = search;
    self->file = bc_debug_search_binary(search);
    self->is_program = is_program(self->file);
    self->max_dwarf_bytes = DEFAULT_MAX_DWARF_BYTES;
    return self;
}

BcBinary *bc_binary_open(int fd, const char *path, int root_fd, GError **error)
{
    g_autoptr(BcElfFile) file = bc_elf_file_open(fd, path, error);
    return file ? bc_binary_new_take(bc_debug_search_new(file, root_fd, NULL)) : NULL;
}

BcBinary *bc_binary_new_from_memory(const void *image, size_t bytes, GError **error)
{
    void *copy = bytes > 0 ? memcpy(g_malloc(bytes), image, bytes) : NULL;
    g_autoptr(BcElfFile) file = bc_elf_file_new_take(copy, bytes, error);
    return file ? bc_binary_new_take(bc_debug_search_new(file, -1, NULL)) : NULL;
}

BcBinary *bc_binary_ref(BcBinary *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void binary_clear(void *data)
{
    BcBinary *self = data;
    bc_name_chain_free(self->names);
    bc_go_table_free(self->go_table);
    bc_debug_search_free(self->search);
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

BcElfFile *bc_binary_file(BcBinary *self)
{
    return self->file;
}

uint64_t bc_binary_entry_point(const BcBinary *self)
{
    return bc_elf_file_header(self->file)->e_entry;
}

bool bc_binary_is_unchanged(BcBinary *self)
{
    return bc_elf_file_is_unchanged(self->file);
}

bool bc_binary_read(BcBinary *self, uint64_t file_offset, void *buffer, size_t bytes)
{
    return bc_elf_file_read(self->file, file_offset, buffer, bytes) && bc_binary_is_unchanged(self);
}

static bool is_within_bounds(BcElfFile *file, Elf_Scn *section, const GElf_Shdr *header,
                             const char *name)
{
    if (header->sh_size > BC_ELF_MAX_SECTION_BYTES)
        return false;
    if (!(header->sh_flags & SHF_COMPRESSED) && !g_str_has_prefix(name, ".z"))
        return true;
    return g_str_has_suffix(name, "debug_frame") &&
           bc_elf_file_unpacked_bytes(file, section, header, name) <= BC_ELF_MAX_SECTION_BYTES;
}

/* libdw reads whatever size a section claims, but passes over one without bits. Where there is no
 * section for .eh_frame, it reads the whole file. */
static bool bound_for_libdw(BcElfFile *file, Elf *elf)
{
    bool has_frames = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = bc_elf_section_name(elf, section, &header);
        if (!name)
            return false;
        has_frames |= g_str_equal(name, ".eh_frame");
        if (is_within_bounds(file, section, &header, name))
            continue;
        header.sh_type = SHT_NOBITS;
        if (!gelf_update_shdr(section, &header))
            return false;
    }
    return has_frames || !bc_elf_file_segment_of_type(file, PT_GNU_EH_FRAME) ||
           bc_elf_file_bytes(file) <= BC_ELF_MAX_SECTION_BYTES;
}

Elf *bc_binary_open_elf(BcBinary *self)
{
    g_autoptr(Elf) elf = bc_elf_file_begin(self->file);
    const bool is_bounded =
        bc_elf_file_is_in_memory(self->file) || bound_for_libdw(self->file, elf);
    return is_bounded ? g_steal_pointer(&elf) : NULL;
}

const BcGoTable *bc_binary_go_table(BcBinary *self)
{
    if (g_once_init_enter(&self->tried_go_table)) {
        self->go_table = bc_go_file_load_table(self->file, &self->go_gap);
        g_once_init_leave(&self->tried_go_table, 1);
    }
    return self->go_table;
}

BcBinary *bc_binary_open_debug_file(BcBinary *self)
{
    return bc_binary_new_take(bc_debug_search_new_for_separate_file(self->search));
}

void bc_binary_limit_dwarf(BcBinary *self, uint64_t max_bytes)
{
    self->max_dwarf_bytes = max_bytes;
}

bool bc_binary_lookup(BcBinary *self, uint64_t address, BcSymbol *symbol)
{
    if (!self->names)
        self->names =
            bc_name_chain_new(self->search, bc_binary_go_table(self), self->max_dwarf_bytes);
    return bc_name_chain_lookup(self->names, address, symbol);
}

const char *bc_binary_gap(BcBinary *self)
{
    return self->names ? bc_name_chain_gap(self->names) ?: self->go_gap : NULL;
}

void bc_binary_drop_names(BcBinary *self)
{
    g_clear_pointer(&self->names, bc_name_chain_free);
}
