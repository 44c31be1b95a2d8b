#include "common/analysis/selection.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"

#include <string.h>

#define NAMES_TO_SUGGEST 8
#define KERNEL_NAME_BYTES 15 /* Linux cuts a task's name here */

struct BcSelection {
    BcReport *report;
    BcSpan range;
    bool *threads;
    size_t n_threads;
    bool is_narrowed;
};

BcSelection *bc_selection_new(BcReport *report)
{
    BcSelection *self = g_new0(BcSelection, 1);
    self->report = bc_report_ref(report);
    self->range = bc_report_info(report)->span;
    bc_report_threads(report, &self->n_threads);
    self->threads = g_new(bool, self->n_threads + 1);
    for (uint32_t i = 0; i < self->n_threads; i++)
        self->threads[i] = bc_report_thread_is_recorded(report, i);
    return self;
}

void bc_selection_free(BcSelection *self)
{
    bc_report_unref(self->report);
    g_free(self->threads);
    g_free(self);
}

void bc_selection_set_range(BcSelection *self, BcSpan range)
{
    const BcSpan capture = bc_report_info(self->report)->span;
    self->range.start_ns = CLAMP(range.start_ns, capture.start_ns, capture.end_ns);
    self->range.end_ns = CLAMP(range.end_ns, self->range.start_ns, capture.end_ns);
}

static void narrow(BcSelection *self)
{
    if (!self->is_narrowed)
        memset(self->threads, 0, self->n_threads * sizeof *self->threads);
    self->is_narrowed = true;
}

void bc_selection_add_thread(BcSelection *self, uint32_t thread)
{
    g_return_if_fail(thread < self->n_threads);
    narrow(self);
    self->threads[thread] = bc_report_thread_is_recorded(self->report, thread);
}

void bc_selection_add_process(BcSelection *self, uint32_t process)
{
    size_t n_processes;
    const BcProcess *processes = bc_report_processes(self->report, &n_processes);
    g_return_if_fail(process < n_processes);
    narrow(self);
    for (uint32_t i = 0; i < processes[process].n_threads; i++)
        bc_selection_add_thread(self, processes[process].threads[i]);
}

static bool is_named(const char *name, uint32_t id, const char *text)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL) && number == id)
        return true;
    return strlen(name) == KERNEL_NAME_BYTES ? g_str_has_prefix(text, name)
                                             : g_str_equal(text, name);
}

static bool refuse_name(const char *kind, const char *text, GPtrArray *others, GError **error)
{
    g_autoptr(GString) names = g_string_new(others->len ? NULL : "none");
    for (size_t i = 0; i < others->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               i < NAMES_TO_SUGGEST ? (char *)others->pdata[i] : "...");
    return bc_fail(error, BC_ERROR_NOT_FOUND,
                   "no recorded %s has the id or name '%s'\n  the report has: %s", kind, text,
                   names->str);
}

static bool add_named(BcSelection *self, const char *typed, bool by_process, GError **error)
{
    size_t count;
    const BcProcess *processes = bc_report_processes(self->report, &count);
    const BcThread *threads = bc_report_threads(self->report, &count);
    g_autofree char *text = bc_safe_text(typed);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    bool found = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!bc_report_thread_is_recorded(self->report, i))
            continue;
        const BcProcess *process = &processes[threads[i].process];
        const char *name = by_process ? process->name : threads[i].name;
        if (is_named(name, by_process ? process->pid : threads[i].tid, text)) {
            bc_selection_add_thread(self, i);
            found = true;
        } else if (others->len <= NAMES_TO_SUGGEST &&
                   !g_ptr_array_find_with_equal_func(others, name, g_str_equal, NULL)) {
            g_ptr_array_add(others, (char *)name);
        }
    }
    return found || refuse_name(by_process ? "process" : "thread", text, others, error);
}

bool bc_selection_add_threads_named(BcSelection *self, const char *text, GError **error)
{
    return add_named(self, text, false, error);
}

bool bc_selection_add_processes_named(BcSelection *self, const char *text, GError **error)
{
    return add_named(self, text, true, error);
}

BcReport *bc_selection_report(const BcSelection *self)
{
    return self->report;
}

BcSpan bc_selection_range(const BcSelection *self)
{
    return self->range;
}

bool bc_selection_has_thread(const BcSelection *self, uint32_t thread)
{
    return thread < self->n_threads && self->threads[thread];
}

const bool *bc_selection_threads(const BcSelection *self)
{
    return self->threads;
}
