#include "common/analysis/hot-paths.h"

#include "common/analysis/paths.h"
#include "common/base/intern.h"
#include "common/model/stacks.h"

G_STATIC_ASSERT(sizeof((BcHotPath){0}.functions) == sizeof(BcPair));

typedef enum {
    TELLING_LEAST,
    TELLING_KERNEL,
    TELLING_USER,
    TELLING_INTERPRETED,
} Telling;

static Telling telling_of(const BcReport *report, uint32_t function)
{
    if (function == BC_FUNCTION_TRUNCATED)
        return TELLING_LEAST;
    const BcModuleKind kind = bc_call_function(report, function)->kind;
    if (kind == BC_MODULE_INTERPRETED)
        return TELLING_INTERPRETED;
    return kind == BC_MODULE_KERNEL ? TELLING_KERNEL : TELLING_USER;
}

/* The innermost frames of the most telling kind that the path has. Direct recursion shows once. */
static BcHotPath end_of(const BcCallProfile *profile, uint32_t path)
{
    const BcCallPath *paths = profile->paths->paths;
    BcHotPath end = {0};
    Telling best = TELLING_LEAST;
    for (; path; path = paths[path].parent) {
        const uint32_t function = paths[path].function;
        const Telling telling = telling_of(profile->report, function);
        if (telling > best) {
            best = telling;
            end = (BcHotPath){0};
        }
        if (telling == best && end.n_functions < BC_HOT_PATH_FRAMES &&
            (!end.n_functions || end.functions[end.n_functions - 1] != function))
            end.functions[end.n_functions++] = function;
    }
    for (size_t i = end.n_functions; i < BC_HOT_PATH_FRAMES; i++)
        end.functions[i] = BC_NO_INDEX;
    return end;
}

static int heaviest_first(const void *a, const void *b)
{
    const uint64_t left = ((const BcHotPath *)a)->weight, right = ((const BcHotPath *)b)->weight;
    return (left < right) - (left > right);
}

GArray *bc_hot_paths_list(const BcCallProfile *profile)
{
    g_autoptr(GArray) leaves = bc_call_profile_list_leaves(profile);
    g_autoptr(BcIntern) keys = bc_intern_new();
    GArray *ends = g_array_new(false, false, sizeof(BcHotPath));
    for (size_t i = 0; i < leaves->len; i++) {
        const BcCallLeaf *leaf = &g_array_index(leaves, BcCallLeaf, i);
        const BcHotPath end = end_of(profile, leaf->path);
        BcPair key;
        memcpy(&key, end.functions, sizeof key);
        bool added;
        const uint32_t id = bc_intern_add(keys, key, &added);
        if (added)
            g_array_append_val(ends, end);
        g_array_index(ends, BcHotPath, id - 1).weight += leaf->weight;
    }
    g_array_sort(ends, heaviest_first);
    return ends;
}

char **bc_hot_path_frame_names(const BcHotPath *self, const BcReport *report)
{
    char **names = g_new0(char *, self->n_functions + 1);
    for (size_t i = 0; i < self->n_functions; i++)
        names[self->n_functions - 1 - i] =
            bc_paths_frame_name(bc_call_function(report, self->functions[i]));
    return names;
}

char *bc_hot_path_describe(const BcHotPath *self, const BcReport *report)
{
    g_auto(GStrv) names = bc_hot_path_frame_names(self, report);
    GString *text = g_string_new(NULL);
    for (size_t i = self->n_functions; i--;)
        g_string_append_printf(text, "%s%s", names[i], i ? " < " : "");
    return g_string_free(text, false);
}
