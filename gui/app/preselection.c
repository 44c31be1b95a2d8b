#include "gui/app/preselection.h"

#include "common/analysis/selection.h"

static void add_process(GArray *subjects, const BcSelection *selection, const BcProcess *process,
                        uint32_t index)
{
    const guint first = subjects->len;
    for (uint32_t i = 0; i < process->n_threads; i++)
        if (bc_selection_has_thread(selection, process->threads[i]))
            g_array_append_vals(subjects, &(BcSubject){BC_SUBJECT_THREAD, process->threads[i]}, 1);
    if (process->n_threads > 1 && subjects->len - first == process->n_threads) {
        g_array_set_size(subjects, first);
        g_array_append_vals(subjects, &(BcSubject){BC_SUBJECT_PROCESS, index}, 1);
    }
}

GArray *bc_preselection_find(BcReport *report, char **threads, char **processes, GError **error)
{
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    for (char **name = threads; name && *name; name++)
        if (!bc_selection_add_threads_named(selection, *name, error))
            return NULL;
    for (char **name = processes; name && *name; name++)
        if (!bc_selection_add_processes_named(selection, *name, error))
            return NULL;

    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(BcSubject));
    size_t count;
    const BcProcess *all = bc_report_processes(report, &count);
    for (uint32_t i = 0; (threads || processes) && i < count; i++)
        add_process(subjects, selection, &all[i], i);
    return subjects;
}
