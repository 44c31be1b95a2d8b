#include "common/symbols/go-file.h"

#include <string.h>

#define MAX_HEADER_BYTES 256
#define MAX_CANDIDATES 4

typedef struct {
    BcElfFile *file;
    const Elf64_Rela *relocations;
    size_t n_relocations;
} Image;

static bool read_at(void *file, uint64_t address, void *to, size_t bytes)
{
    GElf_Shdr place;
    return bc_elf_file_locate(file, address, &place) && bytes <= place.sh_size &&
           bc_elf_file_read(file, place.sh_offset, to, bytes) && bc_elf_file_is_unchanged(file);
}

/* In a position-independent file, an address may be only in its relocation. */
static void *read_relocated(const Image *image, uint64_t address, uint64_t bytes)
{
    if (bytes < sizeof(uint64_t) ||
        bytes > MIN(BC_ELF_MAX_SECTION_BYTES, bc_elf_file_bytes(image->file)))
        return NULL;
    g_autofree uint8_t *copy = g_malloc(bytes);
    if (!read_at(image->file, address, copy, bytes))
        return NULL;
    const uint32_t relative = bc_elf_file_header(image->file)->e_machine == EM_AARCH64
                                  ? R_AARCH64_RELATIVE
                                  : R_X86_64_RELATIVE;
    for (size_t i = 0; i < image->n_relocations; i++) {
        const Elf64_Rela *relocation = &image->relocations[i];
        const uint64_t into = relocation->r_offset - address;
        if (ELF64_R_TYPE(relocation->r_info) == relative && into <= bytes - sizeof(uint64_t))
            memcpy(copy + into, &relocation->r_addend, sizeof(uint64_t));
    }
    return g_steal_pointer(&copy);
}

static Elf64_Rela *read_relocations(BcElfFile *file, size_t *count)
{
    uint64_t address, bytes;
    if (!bc_elf_file_dynamic_value(file, DT_RELA, &address) ||
        !bc_elf_file_dynamic_value(file, DT_RELASZ, &bytes))
        return NULL;
    Elf64_Rela *relocations = read_relocated(&(Image){file}, address, bytes);
    *count = relocations ? bytes / sizeof *relocations : 0;
    return relocations;
}

static bool is_full_slice(const uint64_t *words)
{
    return words[0] && words[1] && words[1] == words[2];
}

/* The names follow the table's header, and the units follow them. */
static bool may_be_module(const uint64_t *words)
{
    const uint64_t *names = words + BC_GO_MODULE_NAMES;
    return names[0] - words[BC_GO_MODULE_TABLE] - 1 < MAX_HEADER_BYTES && is_full_slice(names) &&
           words[BC_GO_MODULE_UNITS] - names[0] - names[1] < MAX_HEADER_BYTES &&
           is_full_slice(words + BC_GO_MODULE_UNITS) &&
           is_full_slice(words + BC_GO_MODULE_FUNCTIONS);
}

static BcGoTable *load_described(const Image *image, const uint64_t *module)
{
    const uint64_t *last = module + BC_GO_MODULE_FUNCTIONS;
    const uint64_t bytes = last[0] + last[1] - module[BC_GO_MODULE_TABLE];
    uint8_t *table = read_relocated(image, module[BC_GO_MODULE_TABLE], bytes);
    return table ? bc_go_table_new_take(table, bytes, module, read_at, image->file) : NULL;
}

static BcGoTable *load_from_section(const Image *image, const GElf_Shdr *section)
{
    g_autofree uint64_t *words = read_relocated(image, section->sh_addr, section->sh_size);
    const size_t n_words = words ? section->sh_size / sizeof *words : 0;
    BcGoTable *table = NULL;
    for (size_t i = 0, tried = 0;
         !table && tried < MAX_CANDIDATES && i + BC_GO_MODULE_WORDS <= n_words; i++) {
        if (may_be_module(words + i)) {
            table = load_described(image, words + i);
            tried++;
        }
    }
    return table;
}

BcGoTable *bc_go_file_load_table(BcElfFile *file, const char **gap)
{
    g_autoptr(Elf) elf = bc_elf_file_begin(file);
    GElf_Shdr section;
    *gap = NULL;
    if (!bc_elf_section_named(elf, ".go.module", &section) && /* from Go 1.26 */
        !bc_elf_section_named(elf, ".noptrdata", &section))
        return NULL;

    Image image = {file};
    g_autofree Elf64_Rela *relocations = read_relocations(file, &image.n_relocations);
    image.relocations = relocations;
    BcGoTable *table = load_from_section(&image, &section);
    if (!table && bc_elf_file_detail(file) == BC_ELF_STRIPPED)
        *gap = "its Go function table is damaged, or not that of a 64-bit Go 1.16 to 1.26\n"
               "  build it without -ldflags=-s, and do not strip it";
    return table;
}
