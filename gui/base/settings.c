#include "gui/base/settings.h"

#include <stdbool.h>
#include <sys/stat.h>

#define LARGEST_FILE_BYTES 65536

static char *path_of(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "bpfcollect", name, NULL);
}

GKeyFile *bc_settings_load(const char *name)
{
    g_autofree char *path = path_of(name);
    g_autoptr(GKeyFile) file = g_key_file_new();
    struct stat status;
    const bool is_loaded = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                           status.st_size <= LARGEST_FILE_BYTES &&
                           g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
    return is_loaded ? g_steal_pointer(&file) : g_key_file_new();
}

void bc_settings_save(const char *name, GKeyFile *file)
{
    g_autofree char *path = path_of(name);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_key_file_save_to_file(file, path, NULL);
}
