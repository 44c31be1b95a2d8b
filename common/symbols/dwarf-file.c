#include "common/symbols/dwarf-file.h"

#include <limits.h>
#include <string.h>

typedef struct File {
    BcDwarfFile public;
    BcElfFile *source;
    Elf *elf;
    struct File *shared; /* dwz's */
} File;

static bool is_needed(const char *name)
{
    static const char *const needed[] = {
        "abbrev", "addr",     "info", "line",        "line_str",
        "ranges", "rnglists", "str",  "str_offsets", NULL,
    };
    return (g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_")) &&
           g_strv_contains(needed, strchr(name, '_') + 1);
}

static bool fail_to_read(const File *self, const char *reason, GError **error)
{
    return bc_fail(error, BC_ERROR_DAMAGED, "the DWARF in %s cannot be read: %s",
                   bc_elf_file_path(self->source), reason ? reason : "it is damaged");
}

/* libdw reads every section that it knows, and follows .gnu_debugaltlink wherever it leads. It
 * passes over sections without bits, so our copy of the headers calls the others that. */
static bool choose_sections(File *self, uint64_t *left_bytes, GError **error)
{
    size_t names = 0;
    elf_getshdrstrndx(self->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        GElf_Shdr header;
        const char *name = bc_elf_section_name(self->elf, section, &header);
        if (!name || (elf_ndxscn(section) == names && !g_str_has_suffix(name, "strtab")))
            return fail_to_read(self, NULL, error);
        if (elf_ndxscn(section) == names || header.sh_type == SHT_NOBITS)
            continue;
        if (!is_needed(name)) {
            header.sh_type = SHT_NOBITS;
            if (!gelf_update_shdr(section, &header))
                return fail_to_read(self, elf_errmsg(0), error);
            continue;
        }
        uint64_t bytes = header.sh_size;
        if (bytes <= *left_bytes)
            bytes = MAX(bytes, bc_elf_file_unpacked_bytes(self->source, section, &header, name));
        if (bytes > *left_bytes)
            return bc_fail(error, BC_ERROR_FAILED,
                           "the DWARF in %s is too large to hold in memory\n"
                           "  to add its lines and inlined calls, read the report with --symbols",
                           bc_elf_file_path(self->source));
        *left_bytes -= bytes;
    }
    return true;
}

/* libdw would silently go without a section that this libelf cannot unpack. */
static bool unpack_sections(File *self, GError **error)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
            return fail_to_read(self, elf_errmsg(0), error);
    }
    return true;
}

/* libdw hands out strings without checking that the section ends one. */
static bool strings_are_terminated(File *self)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        GElf_Shdr header;
        const char *name = bc_elf_section_name(self->elf, section, &header);
        if (!name || header.sh_type == SHT_NOBITS || !g_str_has_suffix(name, "_str"))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_size > 0 && ((const char *)data->d_buf)[data->d_size - 1] != '\0')
            return false;
    }
    return true;
}

static void find_code(File *self)
{
    self->public.code_start = UINT64_MAX;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        self->public.code_start = MIN(self->public.code_start, header.sh_addr);
        self->public.code_end = MAX(self->public.code_end, header.sh_addr + header.sh_size);
    }
}

static File *file_new(BcElfFile *source)
{
    File *self = g_new0(File, 1);
    self->source = bc_elf_file_ref(source);
    self->elf = bc_elf_file_begin(source);
    return self;
}

static bool load(File *self, uint64_t *left_bytes, GError **error)
{
    if (!choose_sections(self, left_bytes, error) || !unpack_sections(self, error))
        return false;
    self->public.dwarf = self->elf ? dwarf_begin_elf(self->elf, DWARF_C_READ, NULL) : NULL;
    if (!bc_elf_file_is_unchanged(self->source))
        return fail_to_read(self, "the file was rewritten", error);
    if (!self->public.dwarf || !strings_are_terminated(self))
        return fail_to_read(self, NULL, error);
    return true;
}

/* .gnu_debugaltlink holds a path and then a build id. */
static void attach_shared_file(File *self, const Elf_Data *link, BcDebugSearch *search,
                               uint64_t *left_bytes)
{
    const char *path = link->d_buf;
    size_t id_at = strnlen(path, link->d_size) + 1;
    if (id_at >= link->d_size || id_at > PATH_MAX)
        return;
    g_autofree char *id =
        bc_elf_format_build_id((const uint8_t *)path + id_at, link->d_size - id_at);
    g_autoptr(BcElfFile) source = bc_debug_search_open_shared_file(search, path, id);
    if (!source) {
        self->public.gap = g_strdup_printf(
            "its DWARF is partly in %s, which is missing or of another build", path);
        return;
    }
    g_autoptr(GError) error = NULL;
    self->shared = file_new(source);
    if (load(self->shared, left_bytes, &error))
        dwarf_setalt(self->public.dwarf, self->shared->public.dwarf);
    else
        self->public.gap = g_strdup(error->message);
}

BcDwarfFile *bc_dwarf_file_open(BcDebugSearch *search, uint64_t max_bytes, GError **error)
{
    BcElfFile *source = bc_debug_search_separate_file(search);
    if (!source)
        source = bc_debug_search_binary(search);
    /* Handles on an image in memory share its section headers, which we must change. */
    if (bc_elf_file_is_in_memory(source) || bc_elf_file_detail(source) != BC_ELF_HAS_DWARF)
        return NULL;

    File *self = file_new(source);
    find_code(self);
    GElf_Shdr header;
    const Elf_Data *link =
        bc_elf_section_data(bc_elf_section_named(self->elf, ".gnu_debugaltlink", &header));
    if (!load(self, &max_bytes, error)) {
        bc_dwarf_file_free(&self->public);
        return NULL;
    }
    if (link)
        attach_shared_file(self, link, search, &max_bytes);
    return &self->public;
}

static void file_free(File *self)
{
    if (!self)
        return;
    dwarf_end(self->public.dwarf);
    elf_end(self->elf);
    bc_elf_file_unref(self->source);
    g_free(self->public.gap);
    g_free(self);
}

void bc_dwarf_file_free(BcDwarfFile *self)
{
    File *shared = self ? ((File *)self)->shared : NULL;
    file_free((File *)self);
    file_free(shared);
}
