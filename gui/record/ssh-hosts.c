#include "gui/record/ssh-hosts.h"

#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
    GPtrArray *hosts;
    const char *home;
    GHashTable *seen_paths; /* a file may include itself */
} Reader;

static void read_file(Reader *reader, const char *path);

void bc_ssh_hosts_add(GPtrArray *hosts, const char *name)
{
    const bool is_host =
        *name && !strchr("!-", *name) && !strpbrk(name, "*? \t") && g_utf8_validate(name, -1, NULL);
    if (is_host && !g_ptr_array_find_with_equal_func(hosts, name, g_str_equal, NULL))
        g_ptr_array_add(hosts, g_strdup(name));
}

static void include(Reader *reader, const char *name)
{
    g_autofree char *pattern =
        g_str_has_prefix(name, "~/") ? g_build_filename(reader->home, name + 2, NULL)
        : g_path_is_absolute(name)   ? g_strdup(name)
                                     : g_build_filename(reader->home, ".ssh", name, NULL);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            read_file(reader, found.gl_pathv[i]);
    }
    globfree(&found);
}

/* A keyword ends at a space or an =. Its arguments are quoted much as in a shell. */
static void read_line(Reader *reader, const char *line)
{
    g_autofree char *keyword = g_ascii_strdown(line, (gssize)strcspn(line, " \t="));
    const bool is_host = g_str_equal(keyword, "host");
    const char *rest = line + strlen(keyword);
    g_auto(GStrv) words = NULL;
    if ((!is_host && !g_str_equal(keyword, "include")) ||
        !g_shell_parse_argv(rest + strspn(rest, " \t="), NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        if (is_host)
            bc_ssh_hosts_add(reader->hosts, *word);
        else
            include(reader, *word);
    }
}

static void read_file(Reader *reader, const char *path)
{
    char *real = realpath(path, NULL);
    g_autofree char *text = NULL;
    if (!real || !g_hash_table_add(reader->seen_paths, real) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        read_line(reader, g_strstrip(*line));
}

void bc_ssh_hosts_read(GPtrArray *hosts, const char *home)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autofree char *path = g_build_filename(home, ".ssh", "config", NULL);
    read_file(&(Reader){hosts, home, seen}, path);
}
