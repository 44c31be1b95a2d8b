#include "target/record/python-stacks.h"

#include "target/python/frames/reader.h"

#include <string.h>

/* Fewer samples than this without their Python frames get only a counter. So do waits: those that
 * lack them are many but brief. */
#define NOTED_PERCENT 5
#define NOTED_SAMPLES 50

struct BcPythonStacks {
    BcCatalog *catalog;
    BcModules *modules;
    BcPythons *pythons;
    BcPythonReader *reader;
    uint32_t module_ids[2]; /* by whether the frames are approximate; 0 until needed */
    uint64_t outcomes[BC_N_WEAVE_OUTCOMES];
    uint64_t samples[BC_N_WEAVE_OUTCOMES];
    uint64_t approximate;

    uint8_t roles[BC_MAX_USER_FRAMES];
    BcFrame native[BC_MAX_USER_FRAMES];
    BcWeave weave;
};

BcPythonStacks *bc_python_stacks_new(BcCatalog *catalog, BcModules *modules, BcPythons *pythons)
{
    BcPythonStacks *self = g_new0(BcPythonStacks, 1);
    self->catalog = catalog;
    self->modules = modules;
    self->pythons = pythons;
    return self;
}

void bc_python_stacks_free(BcPythonStacks *self)
{
    g_clear_pointer(&self->reader, bc_python_reader_free);
    g_free(self);
}

const BcPythonTrace *bc_python_stacks_read_sleeper(BcPythonStacks *self, const BcLiveThread *thread)
{
    const BcLivePython *python = &thread->process->python;
    if (!python->interpreter.module)
        return NULL;
    if (!self->reader)
        self->reader = bc_python_reader_new();
    return bc_python_reader_read(self->reader, &python->place, thread->row.tid, thread->ns_tid);
}

static bool is_greenlet(const BcPythonStacks *self, uint32_t module_id)
{
    const BcModule *module = bc_modules_by_id(self->modules, module_id);
    const char *slash = module ? strrchr(module->path, '/') : NULL;
    return slash &&
           (g_str_has_prefix(slash, "/_greenlet.") || g_str_has_prefix(slash, "/greenlet."));
}

static uint8_t role_of(const BcPythonStacks *self, const BcLiveProcess *process,
                       const BcInterpreter *interpreter, BcFrame frame)
{
    if (frame.module != process->python.interpreter.module)
        return is_greenlet(self, frame.module) ? BC_NATIVE_IS_GREENLET : 0;
    return (bc_interpreter_evaluates_at(interpreter, frame.offset) ? BC_NATIVE_EVALUATES : 0) |
           (bc_interpreter_awaits_gil_at(interpreter, frame.offset) ? BC_NATIVE_AWAITS_GIL : 0);
}

static uint32_t module_id(BcPythonStacks *self, bool is_approximate)
{
    uint32_t *id = &self->module_ids[is_approximate];
    if (*id)
        return *id;
    const BcModuleRow row = {
        .kind = BC_MODULE_INTERPRETED,
        .flags = is_approximate ? BC_MODULE_APPROXIMATE : 0,
        .path = "[python]",
    };
    if (is_approximate)
        bc_catalog_add_note(self->catalog,
                            "Python frames are approximate: perf cannot read them at the moment of "
                            "a sample, so they were read just before or after it",
                            "for exact ones, record with --backend bpf or --backend user");
    return *id = bc_catalog_put_module(self->catalog, &row);
}

static BcFrame label_python(BcPythonStacks *self, const BcPythonTrace *trace, size_t index)
{
    const BcPythonFrame *from = &trace->frames[index];
    const BcFrame frame = {module_id(self, trace->is_approximate),
                           from->function + from->line * UINT64_C(0x9e3779b97f4a7c15)};
    const BcSourceLine line = {bc_python_trace_text(trace, from->name_at),
                               bc_python_trace_text(trace, from->file_at), from->line};
    bc_catalog_label_frame(self->catalog, frame, &line, from->first_line);
    return frame;
}

static BcFrame label_gil(BcPythonStacks *self)
{
    const BcFrame frame = {module_id(self, false), 0};
    bc_catalog_label_frame(self->catalog, frame, &(BcSourceLine){BC_GIL_LABEL}, 0);
    return frame;
}

uint32_t bc_python_stacks_weave(BcPythonStacks *self, const BcLiveProcess *process,
                                const BcPythonTrace *trace, unsigned n_samples, BcFrame *frames,
                                size_t *count, BcStackEnd *end)
{
    const BcInterpreter *interpreter = bc_pythons_interpreter(self->pythons, process);
    if (!interpreter || !*count || *end == BC_STACK_END_NOT_UNWOUND)
        return 0;
    for (size_t i = 0; i < *count; i++) {
        self->native[i] = frames[i];
        self->roles[i] = role_of(self, process, interpreter, frames[i]);
    }

    BcWeave *weave = &self->weave;
    bc_weave(weave, self->roles, *count, *end, trace);
    self->outcomes[weave->outcome]++;
    self->samples[weave->outcome] += n_samples;
    self->approximate += weave->outcome == BC_WEAVE_DONE && trace->is_approximate;
    for (size_t i = 0; i < weave->count; i++) {
        const BcStrand strand = weave->strands[i];
        frames[i] = strand.kind == BC_STRAND_NATIVE   ? self->native[strand.index]
                    : strand.kind == BC_STRAND_PYTHON ? label_python(self, trace, strand.index)
                                                      : label_gil(self);
    }
    *count = weave->count;
    *end = weave->end;

    const BcLiveThread *holder = weave->awaits_gil && trace && trace->gil_holder
                                     ? bc_roster_thread_within(process, trace->gil_holder)
                                     : NULL;
    return holder ? holder->row.id : 0;
}

static void note_native_samples(const BcPythonStacks *self)
{
    const uint64_t unread = self->samples[BC_WEAVE_UNREAD], unfit = self->samples[BC_WEAVE_UNFIT];
    const uint64_t all = self->samples[BC_WEAVE_DONE] + unread + unfit;
    if (unread + unfit < NOTED_SAMPLES || (unread + unfit) * 100 < all * NOTED_PERCENT)
        return;

    const char *cause = "their process had only just started, or its memory could not be read";
    const char *advice = "";
    if (self->approximate) {
        cause =
            "perf could not read their Python frames in time, as when a thread runs only briefly";
        advice = "record with --backend bpf or --backend user";
    } else if (unfit >= unread) {
        cause = "their Python frames did not fit the native ones";
    }
    g_autofree char *text =
        g_strdup_printf("%u%% of the samples in Python code have native frames only: %s",
                        (unsigned)((unread + unfit) * 100 / all), cause);
    bc_catalog_add_note(self->catalog, text, advice);
}

void bc_python_stacks_describe(const BcPythonStacks *self, bool is_final)
{
    bc_catalog_set_counter(self->catalog, "python_stacks", self->outcomes[BC_WEAVE_DONE]);
    bc_catalog_set_counter(self->catalog, "python_stacks_approximate", self->approximate);
    bc_catalog_set_counter(self->catalog, "python_stacks_unread", self->outcomes[BC_WEAVE_UNREAD]);
    bc_catalog_set_counter(self->catalog, "python_stacks_unfit", self->outcomes[BC_WEAVE_UNFIT]);
    if (is_final)
        note_native_samples(self);
}
