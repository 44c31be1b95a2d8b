#include "common/analysis/name-matching.h"

#include "common/analysis/lasting-name.h"

#include <string.h>

#define COLD ".cold"
#define N_REPORTS 2

/* Equal text has one address in `texts`, so addresses serve as keys. */
struct BcNameMatching {
    GStringChunk *texts;
    GHashTable *modules[N_REPORTS]; /* sets of their names */
    GHashTable *names;              /* in either report */
    GHashTable *ambiguous;          /* names that one has in several modules */
};

static char *keep(BcNameMatching *self, const char *text)
{
    return g_string_chunk_insert_const(self->texts, text);
}

static char *keep_lasting_name(BcNameMatching *self, const BcFunction *function)
{
    g_autofree char *name = bc_lasting_name(function);
    return keep(self, name);
}

static void survey(BcNameMatching *self, const BcReport *report, GHashTable *modules)
{
    size_t count;
    const BcFunction *functions = bc_report_functions(report, &count);
    g_autoptr(GHashTable) module_of = g_hash_table_new(NULL, NULL);
    for (const BcFunction *function = functions; function < functions + count; function++) {
        char *module = keep(self, function->module), *name = keep_lasting_name(self, function);
        g_hash_table_add(modules, module);
        g_hash_table_add(self->names, name);
        if (function->kind == BC_MODULE_KERNEL)
            continue;
        if ((g_hash_table_lookup(module_of, name) ?: module) != module)
            g_hash_table_add(self->ambiguous, name);
        g_hash_table_insert(module_of, name, module);
    }
}

BcNameMatching *bc_name_matching_new(const BcReport *first, const BcReport *second,
                                     GStringChunk *texts)
{
    BcNameMatching *self = g_new(BcNameMatching, 1);
    *self = (BcNameMatching){
        .texts = texts,
        .modules = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)},
        .names = g_hash_table_new(NULL, NULL),
        .ambiguous = g_hash_table_new(NULL, NULL),
    };
    survey(self, first, self->modules[0]);
    survey(self, second, self->modules[1]);
    return self;
}

void bc_name_matching_free(BcNameMatching *self)
{
    for (size_t i = 0; i < N_REPORTS; i++)
        g_hash_table_unref(self->modules[i]);
    g_hash_table_unref(self->names);
    g_hash_table_unref(self->ambiguous);
    g_free(self);
}

static const char *module_key(BcNameMatching *self, const BcFunction *function)
{
    const char *module = keep(self, function->module);
    if (g_hash_table_contains(self->modules[0], module) &&
        g_hash_table_contains(self->modules[1], module))
        return module;
    if (function->kind == BC_MODULE_PROGRAM)
        return keep(self, "/");
    const char *end = function->kind == BC_MODULE_LIBRARY ? strstr(module, ".so") : NULL;
    if (!end)
        return module;
    while (end > module && strchr("0123456789.-", end[-1]))
        end--;
    g_autofree char *stem = g_strndup(module, end - module);
    return keep(self, stem);
}

/* GCC moves a function's unlikely code to NAME.cold. In Go that is a function like any other, and
 * there is then no NAME. */
static const char *without_cold(BcNameMatching *self, const char *name)
{
    if (!g_str_has_suffix(name, COLD))
        return name;
    g_autofree char *start = g_strndup(name, strlen(name) - strlen(COLD));
    return g_hash_table_contains(self->names, keep(self, start)) ? keep(self, start) : name;
}

BcPair bc_name_matching_key(BcNameMatching *self, const BcFunction *function, const char **name)
{
    *name = without_cold(self, keep_lasting_name(self, function));
    if (bc_function_is_unnamed(function))
        return (BcPair){0, (uintptr_t)module_key(self, function)};
    if (function->kind == BC_MODULE_KERNEL)
        return (BcPair){(uintptr_t)*name, 1};
    const bool is_ambiguous = g_hash_table_contains(self->ambiguous, *name);
    return (BcPair){(uintptr_t)*name, is_ambiguous ? (uintptr_t)module_key(self, function) : 0};
}
