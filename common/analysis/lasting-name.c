#include "common/analysis/lasting-name.h"

#include <string.h>

/* The start of a dot and a number that end `text`, or NULL. */
static char *find_last_number(char *text)
{
    char *start = strrchr(text, '.');
    return start && start[1] && !start[1 + strspn(start + 1, "0123456789")] ? start : NULL;
}

static bool drop_clone_suffix(char *name)
{
    static const char *const kinds[] = {".constprop", ".isra", ".part",  ".lto_priv",
                                        ".cold",      ".llvm", ".__uniq"};
    char *number = find_last_number(name);
    for (size_t i = 0; number && i < G_N_ELEMENTS(kinds); i++) {
        const size_t length = strlen(kinds[i]);
        if ((size_t)(number - name) > length && strncmp(number - length, kinds[i], length) == 0) {
            *(number - length) = '\0';
            return true;
        }
    }
    return false;
}

static void shorten_compiled(char *name)
{
    char *clone = strstr(name, " [clone .");
    if (clone)
        *clone = '\0';
    while (drop_clone_suffix(name))
        continue;
}

/* From `work (app.py:12)`. */
static void shorten_interpreted(char *name)
{
    char *colon = strrchr(name, ':');
    if (colon && g_str_equal(colon + 1 + strspn(colon + 1, "0123456789"), ")"))
        memcpy(colon, ")", sizeof ")");
}

char *bc_lasting_name(const BcFunction *function)
{
    if (bc_function_is_unnamed(function))
        return g_strdup_printf("[unnamed in %s]", function->module);
    char *name = g_strdup(function->name);
    if (function->kind == BC_MODULE_INTERPRETED || function->kind == BC_MODULE_ANONYMOUS)
        shorten_interpreted(name);
    else
        shorten_compiled(name);
    return name;
}
