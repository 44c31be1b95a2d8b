#include "gui/timeline/row-list.h"

#include "common/analysis/thread-times.h"
#include "gui/state/subject.h"

/* With more than these, the rows that say least start collapsed. */
#define FEW_CPUS 8
#define FEW_PROCESSES 6

/* A process is minor where the busiest one ran this many times as long. */
#define MINOR_RATIO 20

typedef struct {
    uint32_t process;
    uint32_t container; /* or BC_NO_INDEX */
    int64_t rank;       /* the highest comes first */
    bool expanded;
} Group;

struct BcRowList {
    BcReport *report;
    int line_height;
    bool cpus_expanded;
    bool *is_container_collapsed;
    bool *is_thread_expanded;
    int *chart_heights;
    GArray *groups; /* Group, in the order shown */
    GArray *rows;   /* BcTimelineRow */
};

static BcTimelineRow *add_row(BcRowList *self, BcRowKind kind, uint32_t index, bool expanded)
{
    static const int padding[] = {
        [BC_ROW_ALL_CPUS] = 8, [BC_ROW_CPU] = 5,     [BC_ROW_CONTAINER] = 8,
        [BC_ROW_PROCESS] = 8,  [BC_ROW_THREAD] = 11, [BC_ROW_FLAME_CHART] = 0};
    const BcTimelineRow row = {
        .kind = kind,
        .index = index,
        .top = self->rows->len ? bc_row_list_height(self) : 0,
        .height = self->line_height + padding[kind],
        .is_heading = kind != BC_ROW_CPU && kind != BC_ROW_THREAD && kind != BC_ROW_FLAME_CHART,
        .expanded = expanded,
    };
    g_array_append_val(self->rows, row);
    return &g_array_index(self->rows, BcTimelineRow, self->rows->len - 1);
}

static void add_process_rows(BcRowList *self, const Group *group)
{
    const BcProcess *process = bc_process_at(self->report, group->process);
    const bool is_inside = group->container != BC_NO_INDEX;
    add_row(self, BC_ROW_PROCESS, group->process, group->expanded)->is_in_container = is_inside;
    for (uint32_t t = 0; group->expanded && t < process->n_threads; t++) {
        const uint32_t thread = process->threads[t];
        add_row(self, BC_ROW_THREAD, thread, self->is_thread_expanded[thread])->is_in_container =
            is_inside;
        if (self->is_thread_expanded[thread])
            add_row(self, BC_ROW_FLAME_CHART, thread, false)->height =
                self->chart_heights[thread] ?: 10 * self->line_height;
    }
}

static void lay_out(BcRowList *self)
{
    g_array_set_size(self->rows, 0);
    add_row(self, BC_ROW_ALL_CPUS, 0, self->cpus_expanded);
    for (uint32_t cpu = 0; self->cpus_expanded && cpu < bc_report_info(self->report)->n_cpus; cpu++)
        add_row(self, BC_ROW_CPU, cpu, false);

    for (guint i = 0; i < self->groups->len; i++) {
        const Group *group = &g_array_index(self->groups, Group, i);
        const bool is_inside = group->container != BC_NO_INDEX;
        const bool is_shown = !is_inside || !self->is_container_collapsed[group->container];
        if (is_inside && (i == 0 || group[-1].container != group->container))
            add_row(self, BC_ROW_CONTAINER, group->container, is_shown);
        if (is_shown)
            add_process_rows(self, group);
    }
}

static int compare_ranks(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    return (a->rank < b->rank) - (a->rank > b->rank);
}

static int64_t running_ns(BcReport *report, const BcProcess *process)
{
    const BcSpan capture = bc_report_info(report)->span;
    int64_t sum_ns = 0;
    for (uint32_t t = 0; t < process->n_threads; t++) {
        const BcThreadTimes times = bc_thread_times_within(report, process->threads[t], capture);
        sum_ns += MIN(times.state_ns[BC_STATE_RUNNING], INT64_MAX - sum_ns);
    }
    return sum_ns;
}

/* In order of appearance, a machine would start with screens of idle daemons and a build with its
 * shells. So the one goes busiest first, and the other keeps its order but puts minor ones last. */
static void put_work_first(BcRowList *self)
{
    Group *groups = (Group *)self->groups->data;
    int64_t busiest_ns = 0;
    for (guint i = 0; i < self->groups->len; i++) {
        groups[i].rank = running_ns(self->report, bc_process_at(self->report, groups[i].process));
        busiest_ns = MAX(busiest_ns, groups[i].rank);
    }
    for (guint i = 0; !bc_report_info(self->report)->system_wide && i < self->groups->len; i++)
        groups[i].rank = i == 0 || groups[i].rank >= busiest_ns / MINOR_RATIO;
    g_array_sort(self->groups, compare_ranks);
}

/* A container takes the place of its first process, and the others follow in their order. */
static void gather_containers(BcRowList *self)
{
    size_t n_containers, n_processes;
    const BcContainerGroup *containers = bc_report_containers(self->report, &n_containers);
    bc_report_processes(self->report, &n_processes);
    self->is_container_collapsed = g_new0(bool, n_containers);
    g_autofree uint32_t *place_of = g_new(uint32_t, n_processes);
    Group *groups = (Group *)self->groups->data;
    for (guint i = 0; i < self->groups->len; i++) {
        place_of[groups[i].process] = i;
        groups[i].rank = -(int64_t)i;
    }
    for (uint32_t c = 0; c < n_containers; c++) {
        uint32_t first = UINT32_MAX;
        for (uint32_t p = 0; p < containers[c].n_processes; p++)
            first = MIN(first, place_of[containers[c].processes[p]]);
        for (uint32_t p = 0; p < containers[c].n_processes; p++) {
            Group *group = &groups[place_of[containers[c].processes[p]]];
            group->container = c;
            group->rank = -(int64_t)first;
        }
    }
    g_array_sort(self->groups, compare_ranks);
}

static void find_groups(BcRowList *self)
{
    size_t count;
    const BcProcess *processes = bc_report_processes(self->report, &count);
    for (uint32_t i = 0; i < count; i++) {
        const Group group = {i, BC_NO_INDEX, .expanded = processes[i].n_threads > 1};
        if (!(processes[i].flags & BC_PROCESS_OUTSIDE) && processes[i].n_threads)
            g_array_append_val(self->groups, group);
    }
    for (guint i = 0; self->groups->len <= FEW_PROCESSES && i < self->groups->len; i++)
        g_array_index(self->groups, Group, i).expanded = true;
    if (self->groups->len > FEW_PROCESSES)
        put_work_first(self);
}

BcRowList *bc_row_list_new(BcReport *report, int line_height)
{
    BcRowList *self = g_new(BcRowList, 1);
    *self = (BcRowList){
        .report = report,
        .line_height = line_height,
        .cpus_expanded = bc_report_info(report)->n_cpus <= FEW_CPUS,
        .groups = g_array_new(FALSE, FALSE, sizeof(Group)),
        .rows = g_array_new(FALSE, FALSE, sizeof(BcTimelineRow)),
    };
    size_t n_threads;
    bc_report_threads(report, &n_threads);
    self->is_thread_expanded = g_new0(bool, n_threads);
    self->chart_heights = g_new0(int, n_threads);
    find_groups(self);
    gather_containers(self);
    lay_out(self);
    return self;
}

void bc_row_list_free(BcRowList *self)
{
    g_free(self->is_container_collapsed);
    g_free(self->is_thread_expanded);
    g_free(self->chart_heights);
    g_array_unref(self->groups);
    g_array_unref(self->rows);
    g_free(self);
}

void bc_row_list_set_line_height(BcRowList *self, int line_height)
{
    self->line_height = line_height;
    lay_out(self);
}

int bc_row_list_count(const BcRowList *self)
{
    return (int)self->rows->len;
}

int bc_row_list_height(const BcRowList *self)
{
    const BcTimelineRow *last = bc_row_list_get(self, bc_row_list_count(self) - 1);
    return last->top + last->height;
}

const BcTimelineRow *bc_row_list_get(const BcRowList *self, int position)
{
    return &g_array_index(self->rows, BcTimelineRow, position);
}

static int compare_y_with_row(const void *key, const void *element)
{
    const int y = *(const int *)key;
    const BcTimelineRow *row = element;
    return (y >= row->top + row->height) - (y < row->top);
}

int bc_row_list_find(const BcRowList *self, int y)
{
    const BcTimelineRow *first = bc_row_list_get(self, 0);
    const BcTimelineRow *row = bsearch(&y, first, self->rows->len, sizeof *row, compare_y_with_row);
    return row ? (int)(row - first) : -1;
}

int bc_row_list_position(const BcRowList *self, BcRowKind kind, uint32_t index)
{
    for (int i = 0; i < bc_row_list_count(self); i++) {
        if (bc_row_list_get(self, i)->kind == kind && bc_row_list_get(self, i)->index == index)
            return i;
    }
    return -1;
}

int bc_row_list_reveal(BcRowList *self, uint32_t thread)
{
    for (guint i = 0; i < self->groups->len; i++) {
        Group *group = &g_array_index(self->groups, Group, i);
        if (group->process != bc_thread_at(self->report, thread)->process)
            continue;
        group->expanded = true;
        if (group->container != BC_NO_INDEX)
            self->is_container_collapsed[group->container] = false;
    }
    lay_out(self);
    return bc_row_list_position(self, BC_ROW_THREAD, thread);
}

void bc_row_list_resize_chart(BcRowList *self, uint32_t thread, int height)
{
    self->chart_heights[thread] = CLAMP(height, 3 * self->line_height, 100 * self->line_height);
    lay_out(self);
}

void bc_row_list_toggle(BcRowList *self, int position)
{
    const BcTimelineRow *row = bc_row_list_get(self, position);
    if (row->kind == BC_ROW_THREAD || row->kind == BC_ROW_FLAME_CHART)
        self->is_thread_expanded[row->index] ^= true;
    if (row->kind == BC_ROW_ALL_CPUS)
        self->cpus_expanded = !row->expanded;
    if (row->kind == BC_ROW_CONTAINER)
        self->is_container_collapsed[row->index] = row->expanded;
    for (guint i = 0; row->kind == BC_ROW_PROCESS && i < self->groups->len; i++) {
        Group *group = &g_array_index(self->groups, Group, i);
        if (group->process == row->index)
            group->expanded = !row->expanded;
    }
    lay_out(self);
}

BcSubject bc_row_subject(const BcTimelineRow *row)
{
    if (row->kind == BC_ROW_CONTAINER)
        return (BcSubject){BC_SUBJECT_CONTAINER, row->index};
    if (row->kind == BC_ROW_PROCESS)
        return (BcSubject){BC_SUBJECT_PROCESS, row->index};
    if (row->kind == BC_ROW_THREAD || row->kind == BC_ROW_FLAME_CHART)
        return (BcSubject){BC_SUBJECT_THREAD, row->index};
    return (BcSubject){BC_SUBJECT_ALL, 0};
}
