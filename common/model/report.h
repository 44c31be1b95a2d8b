/* An open report: what was recorded, by whom, and what is missing from it.
 *
 * Opening reads the definitions and the summaries; events are decoded when something needs them.
 * In a file of over 64 MB, so are functions and stacks: the first call for either, or for events
 * that have stacks, can take seconds and belongs on a worker.
 * Any thread may use a report. Indices are the model's own, dense and from 0. All text is valid
 * UTF-8 without control characters, and is never NULL, but it is not markup. */
#pragma once

#include "common/base/progress.h"
#include "common/format/rows.h"

#define BC_NO_INDEX UINT32_MAX

typedef struct BcReport BcReport;

typedef struct {
    const char *backend;
    const char *sched_source;
    const char *arch;
    const char *host;
    const char *kernel;
    const char *target;
    bool system_wide;
    int64_t started_unix_ns;
    uint32_t n_cpus;
    uint32_t sample_hz;

    bool complete; /* closed cleanly, with no damage found while opening */
    BcSpan span;
    uint64_t samples;
    uint64_t switches;
    uint64_t lost;
    bool has_switches;       /* without them, states are unknown and there are no waits */
    bool has_sampled_states; /* times are right, but switches and latencies are not known */
    bool is_damaged;         /* as opposed to only cut short */
} BcReportInfo;

/* Something to tell the user: a cut or damaged file, lost events, or a note from the collector. */
typedef struct {
    const char *text;
    const char *fix; /* may be empty */
} BcNotice;

typedef struct {
    uint32_t parent; /* or BC_NO_INDEX */
    uint32_t pid;
    uint32_t ns_pid;
    uint32_t flags; /* BcProcessFlags */
    const char *name;
    const char *command;
    const char *container;
    const uint32_t *threads;
    uint32_t n_threads;
} BcProcess;

/* Whether it knows itself by another pid, as in a container. */
static inline bool bc_process_has_inner_pid(const BcProcess *self)
{
    return self->ns_pid && self->ns_pid != self->pid;
}

/* The recorded processes that have one `container`. */
typedef struct {
    const char *name;
    const uint32_t *processes;
    uint32_t n_processes;
    const uint32_t *threads;
    uint32_t n_threads;
} BcContainerGroup;

typedef struct {
    uint32_t process;
    uint32_t tid;
    const char *name;
} BcThread;

/* An interpreted one is named `function (file:line)`, by the line that defines it, and has its file
 * and that file's folder for a module. */
typedef struct {
    const char *name;   /* without the _[k] of folded lines */
    const char *module; /* a file's base name, or such as [kernel]; empty for [truncated] */
    BcModuleKind kind;
} BcFunction;

/* The model calls a function with no name MODULE+0xOFFSET. */
static inline bool bc_function_is_unnamed(const BcFunction *self)
{
    return g_str_has_prefix(self->name, self->module) &&
           g_str_has_prefix(self->name + strlen(self->module), "+0x");
}

typedef struct {
    BcProgress *progress;
    bool verify;        /* check every chunk now, as is always done for a file of up to 64 MB */
    size_t cache_bytes; /* for decoded windows; 0 takes the default */
    const char *const *symbol_folders; /* for more names, by build id; ends with NULL */
    bool splits_by_line; /* each line of source is a function of its own: `name (file:line)` */
} BcReportOptions;

/* A cut or damaged report opens, with a notice. The error's message names the file. `options` may
 * be NULL. `path` may be a pipe, or "-" for standard input. */
BcReport *bc_report_open(const char *path, const BcReportOptions *options, GError **error);
BcReport *bc_report_ref(BcReport *self);
void bc_report_unref(BcReport *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcReport, bc_report_unref)

const BcReportInfo *bc_report_info(const BcReport *self);
const BcNotice *bc_report_notices(const BcReport *self, size_t *count);
const BcCounterRow *bc_report_counters(const BcReport *self, size_t *count);

/* What the collector could and could not record. An older report has none. */
const BcCheckRow *bc_report_checks(const BcReport *self, size_t *count);

/* Whether the check of that name failed. */
bool bc_report_lacks(const BcReport *self, const char *check);

static inline bool bc_report_has_samples(const BcReport *self)
{
    return bc_report_info(self)->sample_hz || bc_report_info(self)->samples;
}

/* The time that a sample stands for; 0 where samples were not recorded. */
static inline int64_t bc_report_sample_period_ns(const BcReport *self)
{
    const uint32_t sample_hz = bc_report_info(self)->sample_hz;
    return sample_hz ? BC_NS_PER_S / sample_hz : 0;
}

/* Damage found since opening, as when the file has changed. NULL where there is none. */
const BcNotice *bc_report_late_notice(const BcReport *self);

/* Whether it is neither cut nor, as far as it has been read, damaged. */
static inline bool bc_report_is_whole(const BcReport *self)
{
    return bc_report_info(self)->complete && !bc_report_late_notice(self);
}

/* Returns BcNotice: those that it was opened with, that one, and one for samples or switches where
 * they were not recorded. It is for output in which their absence could be read as zero. */
GArray *bc_report_list_notices(const BcReport *self);

/* In order of their start. A damaged window is a loss on BC_CPU_NONE. */
const BcLossRow *bc_report_losses(const BcReport *self, size_t *count);

/* In order of first appearance. */
const BcProcess *bc_report_processes(const BcReport *self, size_t *count);
const BcContainerGroup *bc_report_containers(const BcReport *self, size_t *count);
const BcThread *bc_report_threads(const BcReport *self, size_t *count);
const BcFunction *bc_report_functions(const BcReport *self, size_t *count);

static inline const BcProcess *bc_process_at(const BcReport *report, uint32_t process)
{
    size_t count;
    return &bc_report_processes(report, &count)[process];
}

static inline const BcThread *bc_thread_at(const BcReport *report, uint32_t thread)
{
    size_t count;
    return &bc_report_threads(report, &count)[thread];
}

/* False for a thread that is only known because it woke one that was recorded. */
bool bc_report_thread_is_recorded(const BcReport *self, uint32_t thread);
