#include "gui/state/subject.h"

const BcThread *bc_thread_at(const BcReport *report, uint32_t thread)
{
    size_t count;
    return &bc_report_threads(report, &count)[thread];
}

const BcProcess *bc_process_at(const BcReport *report, uint32_t process)
{
    size_t count;
    return &bc_report_processes(report, &count)[process];
}

const BcContainerGroup *bc_container_at(const BcReport *report, uint32_t container)
{
    size_t count;
    return &bc_report_containers(report, &count)[container];
}

char *bc_subject_describe(BcSubject subject, const BcReport *report)
{
    if (subject.kind == BC_SUBJECT_THREAD) {
        const BcThread *thread = bc_thread_at(report, subject.index);
        return g_strdup_printf("thread %s (%u)", thread->name, thread->tid);
    }
    if (subject.kind == BC_SUBJECT_PROCESS) {
        const BcProcess *process = bc_process_at(report, subject.index);
        return g_strdup_printf("process %s (%u)", process->name, process->pid);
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

BcSelection *bc_selection_from_view_state(BcViewState *state, BcReport *report)
{
    BcSelection *selection = bc_selection_new(report);
    const BcSpan range = bc_view_state_range(state);
    const BcSubject subject = bc_view_state_subject(state);

    if (bc_span_length_ns(range))
        bc_selection_set_range(selection, range);
    if (subject.kind == BC_SUBJECT_THREAD)
        bc_selection_add_thread(selection, subject.index);
    else if (subject.kind == BC_SUBJECT_PROCESS)
        bc_selection_add_process(selection, subject.index);
    else if (subject.kind == BC_SUBJECT_CONTAINER)
        add_container(selection, bc_container_at(report, subject.index));
    return selection;
}
