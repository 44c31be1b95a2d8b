#include "gui/state/subject.h"

#include "common/base/quantity.h"

const BcContainerGroup *bc_container_at(const BcReport *report, uint32_t container)
{
    size_t count;
    return &bc_report_containers(report, &count)[container];
}

bool bc_process_is_recorded(const BcProcess *process)
{
    return !(process->flags & BC_PROCESS_OUTSIDE) && process->n_threads;
}

uint32_t bc_family_parent(const BcReport *report, uint32_t process)
{
    const BcProcess *child = bc_process_at(report, process);
    if (child->parent == BC_NO_INDEX || !bc_process_is_recorded(child))
        return BC_NO_INDEX;
    const BcProcess *parent = bc_process_at(report, child->parent);
    const bool is_kin =
        bc_process_is_recorded(parent) && g_str_equal(parent->container, child->container);
    return is_kin ? child->parent : BC_NO_INDEX;
}

static char *describe_several(BcSubject subject, const BcReport *report)
{
    g_autofree char *first = bc_subject_describe(subject.members[0], report);
    if (subject.index > 2)
        return g_strdup_printf("%s and %s more rows", first,
                               bc_quantity_count(subject.index - 1).text);
    g_autofree char *second = bc_subject_describe(subject.members[1], report);
    return g_strdup_printf("%s and %s", first, second);
}

char *bc_subject_describe(BcSubject subject, const BcReport *report)
{
    if (subject.kind == BC_SUBJECT_THREAD) {
        const BcThread *thread = bc_thread_at(report, subject.index);
        return g_strdup_printf("thread %s (%u)", thread->name, thread->tid);
    }
    if (subject.kind == BC_SUBJECT_SEVERAL)
        return describe_several(subject, report);
    if (subject.kind == BC_SUBJECT_PROCESS || subject.kind == BC_SUBJECT_FAMILY) {
        const BcProcess *process = bc_process_at(report, subject.index);
        return g_strdup_printf("process %s (%u)%s", process->name, process->pid,
                               subject.kind == BC_SUBJECT_FAMILY ? " with its descendants" : "");
    }
    if (subject.kind == BC_SUBJECT_CONTAINER)
        return g_strdup_printf("container %s", bc_container_at(report, subject.index)->name);
    return g_strdup("all threads");
}

static void add_container(BcSelection *selection, const BcContainerGroup *container)
{
    for (uint32_t i = 0; i < container->n_processes; i++)
        bc_selection_add_process(selection, container->processes[i]);
}

/* Each process is walked through twice at most, however deep the tree is. */
static void add_family(BcSelection *selection, const BcReport *report, uint32_t head)
{
    enum {
        UNSEEN,
        INSIDE,
        OUTSIDE
    };
    size_t count;
    bc_report_processes(report, &count);
    g_autofree uint8_t *places = g_new0(uint8_t, count);
    places[head] = INSIDE;
    for (uint32_t process = 0; process < count; process++) {
        uint32_t seen = process;
        while (seen != BC_NO_INDEX && places[seen] == UNSEEN)
            seen = bc_family_parent(report, seen);
        for (uint32_t p = process; p != seen; p = bc_family_parent(report, p))
            places[p] = seen == BC_NO_INDEX ? OUTSIDE : places[seen];
        if (places[process] == INSIDE)
            bc_selection_add_process(selection, process);
    }
}

static void add_subject(BcSelection *selection, const BcReport *report, BcSubject subject)
{
    if (subject.kind == BC_SUBJECT_THREAD)
        bc_selection_add_thread(selection, subject.index);
    else if (subject.kind == BC_SUBJECT_PROCESS)
        bc_selection_add_process(selection, subject.index);
    else if (subject.kind == BC_SUBJECT_CONTAINER)
        add_container(selection, bc_container_at(report, subject.index));
    else if (subject.kind == BC_SUBJECT_FAMILY)
        add_family(selection, report, subject.index);
    for (uint32_t i = 0; subject.kind == BC_SUBJECT_SEVERAL && i < subject.index; i++)
        add_subject(selection, report, subject.members[i]);
}

BcSelection *bc_selection_from_view_state(BcViewState *state, BcReport *report)
{
    BcSelection *selection = bc_selection_new(report);
    const BcSpan range = bc_view_state_range(state);
    const BcSubject subject = bc_view_state_subject(state);

    if (bc_span_length_ns(range))
        bc_selection_set_range(selection, range);
    add_subject(selection, report, subject);
    return selection;
}
