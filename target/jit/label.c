#include "target/jit/label.h"

#include "target/jit/listing.h"

#include <stdlib.h>
#include <string.h>

#define FILE_URL "file://"
#define INTERPRETED_TAG "InterpretedFunction:"

static const char *without_scheme(const char *file)
{
    return file + (g_str_has_prefix(file, FILE_URL) ? strlen(FILE_URL) : 0);
}

/* Interpreted, baseline, Maglev or TurboFan. An o before it marks code that is entered in a loop,
 * and a quote after it code that is specialised. */
static char *after_tier(char *text)
{
    char *tier = text + (*text == 'o');
    return *tier && strchr("~^+*", *tier) ? tier + 1 + (tier[1] == '\'') : text;
}

static char *after_v8_tag(char *label)
{
    static const char *const tags[] = {"JS:",       "LazyCompile:", INTERPRETED_TAG,
                                       "Function:", "Script:",      "Eval:"};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        if (g_str_has_prefix(label, tags[i]))
            return after_tier(label + strlen(tags[i]));
    }
    return NULL;
}

/* Cuts ":NUMBER" off the end. Returns 0 where there is none. */
static uint32_t cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return strtoul(colon + 1, NULL, 10);
}

/* Both can have spaces, as in "get size /my app/a.js". */
static char *find_space_before_file(char *text)
{
    return strstr(text, " " FILE_URL) ?: strstr(text, " /") ?: strrchr(text, ' ');
}

static void cut_wasm_tier(char *text)
{
    if (g_str_has_suffix(text, "-liftoff") || g_str_has_suffix(text, "-turbofan"))
        *strrchr(text, '-') = '\0';
}

static void set_script(BcJitName *name, const char *file)
{
    const char *slash = g_str_has_prefix(file, "node:") ? NULL : strrchr(file, '/');
    name->file = g_ref_string_new_intern(file);
    name->script = g_ref_string_new_intern(slash ? slash + 1 : file);
}

static BcJitName from_v8(char *text)
{
    BcJitName name = {0};
    g_autofree char *anonymous = NULL;
    char *space = find_space_before_file(text);
    const uint32_t last = space ? cut_number(space) : 0;
    if (last) {
        /* Older versions give no column. */
        const uint32_t line = cut_number(space);
        name.line = line ?: last;
        anonymous = line ? g_strdup_printf("(anonymous:%u:%u)", line, last)
                         : g_strdup_printf("(anonymous:%u)", last);
        *space = '\0';
        if (space[1])
            set_script(&name, without_scheme(space + 1));
    } else {
        cut_wasm_tier(text);
    }
    name.function = g_ref_string_new_intern(*text ? text : anonymous ?: "(anonymous)");
    return name;
}

BcJitName bc_jit_name_from_label(const char *label, size_t bytes)
{
    g_autofree char *text = g_strndup(label, bytes);
    char *rest = after_v8_tag(text);
    BcJitName name = {0};
    if (rest) {
        const bool is_interpreted = rest[-1] == '~' || g_str_has_prefix(text, INTERPRETED_TAG);
        name = from_v8(rest);
        name.is_interpreted = is_interpreted;
        return name;
    }

    char *colon = g_str_has_prefix(text, "py::") ? strchr(text + strlen("py::"), ':') : NULL;
    if (colon) {
        *colon = '\0';
        name.file = g_ref_string_new_intern(colon + 1);
    }
    name.function = g_ref_string_new_intern(text);
    return name;
}

void bc_jit_name_set_line(BcJitName *self, const char *file, uint32_t line)
{
    g_autofree char *path = g_strndup(without_scheme(file), BC_MAX_LABEL_BYTES);
    if (!self->file)
        self->file = g_ref_string_new_intern(path);
    if (g_str_equal(self->file, path))
        self->line = line;
}

void bc_jit_name_clear(BcJitName *self)
{
    g_clear_pointer(&self->function, g_ref_string_release);
    g_clear_pointer(&self->file, g_ref_string_release);
    g_clear_pointer(&self->script, g_ref_string_release);
    self->line = 0;
}
