#include "common/symbols/debug-search.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"
#define OUR_ROOT (-1)
#define MAX_CRC_BYTES (UINT64_C(2) << 30)
#define CRC_BLOCK_BYTES (1u << 16)

struct BcDebugSearch {
    BcElfFile *binary;
    int root_fd;
    bool is_root_lost; /* no descriptor was left for it, and ours must not stand in */
    BcBuildIdIndex *folders;

    GMutex lock;
    bool is_searched;
    BcElfDetail detail; /* the best so far */
    BcElfFile *separate;
    bool is_separate_ours; /* found outside `root_fd` */
    char *refusal;
};

BcDebugSearch *bc_debug_search_new(BcElfFile *binary, int root_fd, BcBuildIdIndex *folders)
{
    BcDebugSearch *self = g_new0(BcDebugSearch, 1);
    self->binary = bc_elf_file_ref(binary);
    self->root_fd = root_fd < 0 ? OUR_ROOT : fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
    self->is_root_lost = root_fd >= 0 && self->root_fd < 0;
    self->folders = folders ? bc_build_id_index_ref(folders) : NULL;
    g_mutex_init(&self->lock);
    return self;
}

BcDebugSearch *bc_debug_search_new_for_separate_file(BcDebugSearch *self)
{
    BcElfFile *file = bc_debug_search_separate_file(self);
    if (!file)
        return NULL;
    return bc_debug_search_new(file, self->is_separate_ours ? OUR_ROOT : self->root_fd,
                               self->folders);
}

void bc_debug_search_free(BcDebugSearch *self)
{
    if (!self)
        return;
    bc_elf_file_unref(self->binary);
    if (self->root_fd >= 0)
        close(self->root_fd);
    bc_build_id_index_unref(self->folders);
    g_mutex_clear(&self->lock);
    bc_elf_file_unref(self->separate);
    g_free(self->refusal);
    g_free(self);
}

BcElfFile *bc_debug_search_binary(const BcDebugSearch *self)
{
    return self->binary;
}

/* Takes `candidate`, which is verified or NULL. Returns whether the search is over. */
static bool consider(BcDebugSearch *self, BcElfFile *candidate, bool is_ours)
{
    BcElfDetail detail = candidate ? bc_elf_file_detail(candidate) : BC_ELF_STRIPPED;
    if (detail > self->detail) {
        bc_elf_file_unref(self->separate);
        self->separate = candidate;
        self->detail = detail;
        self->is_separate_ours = is_ours;
    } else {
        bc_elf_file_unref(candidate);
    }
    return self->detail == BC_ELF_HAS_DWARF;
}

static bool has_crc(BcElfFile *file, uint32_t expected)
{
    uint64_t bytes = bc_elf_file_bytes(file);
    if (bytes > MAX_CRC_BYTES)
        return false;
    g_autofree uint8_t *block = g_malloc(CRC_BLOCK_BYTES);
    uint32_t crc = 0;
    for (uint64_t at = 0; at < bytes; at += CRC_BLOCK_BYTES) {
        size_t block_bytes = MIN(CRC_BLOCK_BYTES, bytes - at);
        if (!bc_elf_file_read(file, at, block, block_bytes))
            return false;
        crc = libdeflate_crc32(crc, block, block_bytes);
    }
    return crc == expected;
}

static BcElfFile *open_linked_file(BcDebugSearch *self, const char *path, uint32_t crc)
{
    /* A link may have the binary's own name, for a file of that name in another folder. */
    if (strcmp(path, bc_elf_file_path(self->binary)) == 0)
        return NULL;
    g_autoptr(BcElfFile) file = bc_elf_file_open_inside(self->root_fd, path);
    if (!file)
        return NULL;
    const char *wanted = bc_elf_file_build_id(self->binary);
    const char *found = bc_elf_file_build_id(file);
    if (wanted[0] && found[0] ? strcmp(wanted, found) == 0 : has_crc(file, crc))
        return g_steal_pointer(&file);
    if (!self->refusal)
        self->refusal = g_strdup_printf("its debug file %s is of another build", path);
    return NULL;
}

/* .gnu_debuglink holds a file name, padding, and the file's CRC. */
static char *read_debug_link(BcElfFile *binary, uint32_t *crc)
{
    g_autoptr(Elf) elf = bc_elf_file_begin(binary);
    GElf_Shdr header;
    Elf_Data *data = bc_elf_section_data(bc_elf_section_named(elf, ".gnu_debuglink", &header));
    if (!data || !bc_elf_file_is_unchanged(binary))
        return NULL;
    const char *name = data->d_buf;
    size_t crc_at = (strnlen(name, data->d_size) + 4) & ~(size_t)3;
    if (crc_at + sizeof *crc > data->d_size || strchr(name, '/'))
        return NULL;
    memcpy(crc, name + crc_at, sizeof *crc);
    return g_strdup(name);
}

static bool search_by_link(BcDebugSearch *self)
{
    static const struct {
        const char *before;
        const char *after;
    } places[] = {{"", ""}, {"", ".debug"}, {SYSTEM_FOLDER, ""}};

    uint32_t crc;
    g_autofree char *name = read_debug_link(self->binary, &crc);
    g_autofree char *folder = g_path_get_dirname(bc_elf_file_path(self->binary));
    for (size_t i = 0; name && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path =
            g_build_filename(places[i].before, folder, places[i].after, name, NULL);
        if (consider(self, open_linked_file(self, path, crc), false))
            return true;
    }
    return false;
}

static void search(BcDebugSearch *self)
{
    const char *id = bc_elf_file_build_id(self->binary);
    self->detail = bc_elf_file_detail(self->binary);
    if (self->detail == BC_ELF_HAS_DWARF)
        return;
    if (!self->is_root_lost &&
        (consider(self, bc_build_id_open_in_layout(self->root_fd, SYSTEM_FOLDER, id), false) ||
         search_by_link(self)))
        return;
    if (self->root_fd != OUR_ROOT || self->is_root_lost)
        consider(self, bc_build_id_open_in_layout(OUR_ROOT, SYSTEM_FOLDER, id), true);
}

BcElfFile *bc_debug_search_separate_file(BcDebugSearch *self)
{
    g_mutex_lock(&self->lock);
    if (!self->is_searched)
        search(self);
    self->is_searched = true;
    g_mutex_unlock(&self->lock);
    return self->separate;
}

const char *bc_debug_search_refusal(BcDebugSearch *self)
{
    return bc_debug_search_separate_file(self) ? NULL : self->refusal;
}

BcElfFile *bc_debug_search_open_shared_file(BcDebugSearch *self, const char *path,
                                            const char *build_id)
{
    BcElfFile *separate = bc_debug_search_separate_file(self);
    bool is_ours = separate && self->is_separate_ours;
    int root_fd = is_ours ? OUR_ROOT : self->root_fd;
    g_autofree char *folder =
        g_path_get_dirname(bc_elf_file_path(separate ? separate : self->binary));
    g_autofree char *whole_path = g_build_filename(path[0] == '/' ? "" : folder, path, NULL);

    BcElfFile *file = NULL;
    if (is_ours || !self->is_root_lost)
        file = bc_build_id_open_at(root_fd, whole_path, build_id);
    if (!file && root_fd != OUR_ROOT)
        file = bc_build_id_open_in_layout(root_fd, SYSTEM_FOLDER, build_id);
    if (!file)
        file = bc_build_id_open_in_layout(OUR_ROOT, SYSTEM_FOLDER, build_id);
    if (!file && self->folders)
        file = bc_build_id_index_open(self->folders, build_id);
    return file;
}
