#include "target/subject/hierarchies.h"

#include <string.h>

enum {
    MOUNT_ROOT_FIELD = 3,
    MOUNT_FOLDER_FIELD = 4,
};

static void free_hierarchy(void *data)
{
    BcHierarchy *self = data;
    g_free(self->controllers);
    g_free(self->path);
    g_free(self->folder);
    g_free(self);
}

/* An empty name stands for v2. */
static bool has_controller(const BcHierarchy *self, const char *name)
{
    g_auto(GStrv) names = g_strsplit(self->controllers, ",", -1);
    return *name ? g_strv_contains((const char *const *)names, name) : !*names;
}

/* On a hybrid system an engine may leave its containers in its own cgroup of v2. */
static int rank(const BcHierarchy *self)
{
    static const char *const order[] = {"perf_event", "pids", "freezer", "cpu", "memory", ""};
    int place = 0;
    while (place < (int)G_N_ELEMENTS(order) && !has_controller(self, order[place]))
        place++;
    return place;
}

static int compare_ranks(const void *a, const void *b)
{
    return rank(*(BcHierarchy *const *)a) - rank(*(BcHierarchy *const *)b);
}

/* 35 25 0:30 / /sys/fs/cgroup/cpu rw,nosuid shared:9 - cgroup cgroup rw,cpu,cpuacct */
static bool parse_mount(const char *line, BcHierarchy *self)
{
    const char *type = strstr(line, " - ");
    const bool is_v2 = type && g_str_has_prefix(type, " - cgroup2 ");
    if (!is_v2 && !(type && g_str_has_prefix(type, " - cgroup ")))
        return false;
    g_auto(GStrv) fields = g_strsplit(line, " ", -1);
    if (g_strv_length(fields) <= MOUNT_FOLDER_FIELD)
        return false;
    *self = (BcHierarchy){g_strdup(is_v2 ? "" : strrchr(line, ' ') + 1),
                          g_strcompress(fields[MOUNT_ROOT_FIELD]),
                          g_strcompress(fields[MOUNT_FOLDER_FIELD])};
    return true;
}

/* 4:cpu,cpuacct:/docker/3f2a */
static bool parse_membership(const char *line, BcHierarchy *self)
{
    g_auto(GStrv) fields = g_strsplit(line, ":", 3);
    if (g_strv_length(fields) < 3)
        return false;
    *self = (BcHierarchy){g_strdup(fields[1]), g_strdup(fields[2])};
    return true;
}

static GPtrArray *parse(const char *text, bool (*parse_line)(const char *line, BcHierarchy *self))
{
    GPtrArray *hierarchies = g_ptr_array_new_with_free_func(free_hierarchy);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        BcHierarchy hierarchy;
        if (parse_line(*line, &hierarchy))
            g_ptr_array_add(hierarchies,
                            memcpy(g_new(BcHierarchy, 1), &hierarchy, sizeof hierarchy));
    }
    g_ptr_array_sort(hierarchies, compare_ranks);
    return hierarchies;
}

GPtrArray *bc_hierarchies_parse_mounts(const char *text)
{
    return parse(text, parse_mount);
}

GPtrArray *bc_hierarchies_parse_process(const char *text)
{
    return parse(text, parse_membership);
}

void bc_hierarchies_keep(GPtrArray *hierarchies, const char *controller)
{
    bool is_in_v1 = false;
    for (size_t i = 0; i < hierarchies->len; i++)
        is_in_v1 |= has_controller(hierarchies->pdata[i], controller);
    for (size_t i = hierarchies->len; i--;)
        if (!has_controller(hierarchies->pdata[i], is_in_v1 ? controller : ""))
            g_ptr_array_remove_index(hierarchies, i);
}
