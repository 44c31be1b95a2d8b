#include "target/remote/collectors.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"
#include "target/static/places.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_PROGRAM "/proc/self/exe"

typedef struct {
    const char *machine; /* as uname has it */
    const char *name;    /* as Debian has it */
    unsigned elf_machine;
} Architecture;

static const Architecture architectures[] = {
    {"x86_64", "amd64", EM_X86_64},
    {"aarch64", "arm64", EM_AARCH64},
};

typedef struct {
    int errnum;           /* why it could not be opened */
    unsigned elf_machine; /* EM_NONE unless it is a whole 64-bit ELF program */
    bool is_static;
} Program;

static Program read_program(int fd)
{
    struct stat file;
    Elf64_Ehdr header;
    if (fstat(fd, &file) != 0 || pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !header.e_phnum)
        return (Program){0};

    Program program = {.elf_machine = header.e_machine, .is_static = true};
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        const off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_offset + segment.p_filesz > (uint64_t)file.st_size)
            return (Program){0};
        program.is_static &= segment.p_type != PT_INTERP;
    }
    return program;
}

static Program inspect(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return (Program){.errnum = errno};
    const Program program = read_program(fd);
    close(fd);
    return program;
}

static bool check(const char *path, const Architecture *architecture, GError **error)
{
    const Program program = inspect(path);
    g_autofree char *shown = bc_safe_text(path);
    if (program.errnum)
        return bc_fail_errno(error, program.errnum, "cannot read the static collector %s", shown);
    const char *fault = program.elf_machine == EM_NONE ? "it is not a whole 64-bit ELF program"
                        : program.elf_machine != architecture->elf_machine
                            ? "it is for another architecture"
                        : !program.is_static ? "it needs shared libraries"
                                             : NULL;
    return !fault || bc_fail(error, BC_ERROR_FOREIGN,
                             "%s is not a static collector for %s: %s\n"
                             "  replace it with the one that `target/static/build %s` makes in "
                             "bpfcollect's source",
                             shown, architecture->machine, fault, architecture->name);
}

static bool exists_in(const char *folder, const char *relative)
{
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    return access(path, F_OK) == 0;
}

/* Best first; the last is where a user should put a missing one. What is found gets run on the
 * target, perhaps as root, so a folder counts only where the layout shows that it is ours. */
static GPtrArray *list_folders(const char *own_path, bool is_static)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *own = g_path_get_dirname(own_path);
    if (is_static)
        g_ptr_array_add(folders, g_strdup(own));
    if (exists_in(own, "static/places.h")) {
        g_ptr_array_add(folders, g_build_filename(own, "static", NULL));
        if (exists_in(own, "../../target/static/build"))
            g_ptr_array_add(folders, g_canonicalize_filename("../../build-static", own));
    } else if (!is_static || exists_in(own, BC_COLLECTORS_FROM_BINDIR)) {
        g_ptr_array_add(folders, g_canonicalize_filename(BC_COLLECTORS_FROM_BINDIR, own));
    }
    return folders;
}

static char *find_in(const GPtrArray *folders, const Architecture *architecture, GError **error)
{
    g_autofree char *name = g_strconcat("bpfcollect-", architecture->name, NULL);
    for (size_t i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
        if (access(path, F_OK) == 0 || errno == EACCES)
            return check(path, architecture, error) ? g_steal_pointer(&path) : NULL;
    }
    g_autofree char *shown = bc_safe_text(folders->pdata[folders->len - 1]);
    bc_fail(error, BC_ERROR_NOT_FOUND,
            "there is no static collector for %s here\n"
            "  in bpfcollect's source, run: target/static/build %s\n"
            "  that makes build-static/%s, which belongs in %s",
            architecture->machine, architecture->name, name, shown);
    return NULL;
}

static char *find_for(const Architecture *architecture, GError **error)
{
    const char *chosen = g_getenv("BPFCOLLECT_COLLECTORS");
    if (chosen && *chosen) {
        g_autoptr(GPtrArray) folders = g_ptr_array_new();
        g_ptr_array_add(folders, (char *)chosen);
        return find_in(folders, architecture, error);
    }

    g_autofree char *own_path = g_file_read_link(OWN_PROGRAM, NULL);
    if (!own_path) {
        bc_fail(error, BC_ERROR_NOT_FOUND,
                "cannot look for a static collector: " OWN_PROGRAM " cannot be read\n"
                "  set BPFCOLLECT_COLLECTORS to the folder of bpfcollect-%s",
                architecture->name);
        return NULL;
    }
    const Program own = inspect(own_path);
    if (own.is_static && own.elf_machine == architecture->elf_machine)
        return g_steal_pointer(&own_path);
    g_autoptr(GPtrArray) folders = list_folders(own_path, own.is_static);
    return find_in(folders, architecture, error);
}

char *bc_collector_find(const char *machine, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (g_str_equal(machine, architectures[i].machine) ||
            g_str_equal(machine, architectures[i].name))
            return find_for(&architectures[i], error);

    g_autofree char *shown = bc_safe_text(machine);
    bc_fail(error, BC_ERROR_FOREIGN,
            "bpfcollect cannot record on a machine of the kind '%s'\n"
            "  it needs 64-bit Linux on x86-64 (x86_64) or ARM64 (aarch64)",
            shown);
    return NULL;
}
