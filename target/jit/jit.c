#include "target/jit/jit.h"

#include "target/jit/advice.h"
#include "target/jit/sightings.h"

#include <string.h>

#define CHORES_INTERVAL_NS (200 * BC_NS_PER_MS)
#define MIN_BUDGET_NS (3 * BC_NS_PER_MS)
#define MAX_NOTES 8

/* For all processes together: about 50 and 30 MB. */
#define MAX_PIECES (1 << 20)
#define MAX_SIGHTINGS (1 << 18)

/* A process has few of either kind: node and libnode, say. */
typedef struct {
    uint32_t ids[3];
} ModuleIds;

struct BcJit {
    BcCatalog *catalog;
    int64_t (*now_ns)(void *data);
    void *now_data;
    int64_t time_ns;
    int64_t next_chores_ns;

    GPtrArray *active; /* the processes that have `code` */
    GHashTable *by_module;
    GHashTable *notes;
    uint64_t doubtful_frames;
    uint64_t forgotten_frames;
};

struct BcJitProcess {
    BcJit *jit;
    BcJitIdentity identity;
    int64_t born_ns;
    BcRuntime runtime;
    ModuleIds anonymous;
    ModuleIds builtins;
    BcJitSamples samples;

    BcProcessCode *code;    /* NULL until it may have generated some */
    BcSightings *sightings; /* NULL until that is on a stack */
    char *last_name;        /* set when it or the capture ends */
    bool has_forked;
    bool is_given_up;
};

static BcMoment read_clock(const BcJit *self)
{
    return (BcMoment){self->now_ns ? self->now_ns(self->now_data) : self->time_ns,
                      g_get_real_time() * BC_NS_PER_US};
}

static void drop_sightings(BcJitProcess *self)
{
    if (!self->sightings)
        return;
    self->jit->doubtful_frames += bc_sightings_count_doubtful(self->sightings);
    self->samples.unnamed += bc_sightings_count_unnamed_samples(self->sightings);
    g_clear_pointer(&self->sightings, bc_sightings_free);
}

static void free_if_unused(BcJitProcess *self)
{
    if (!self->is_given_up || self->code)
        return;
    g_free(self->last_name);
    g_free(self);
}

static void deactivate(void *data)
{
    BcJitProcess *self = data;
    drop_sightings(self);
    g_clear_pointer(&self->code, bc_process_code_unref);
    free_if_unused(self);
}

BcJit *bc_jit_new(BcCatalog *catalog, int64_t (*now_ns)(void *data), void *data)
{
    BcJit *self = g_new(BcJit, 1);
    *self = (BcJit){
        catalog,
        now_ns,
        data,
        .active = g_ptr_array_new_with_free_func(deactivate),
        .by_module = g_hash_table_new(NULL, NULL),
        .notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return self;
}

void bc_jit_free(BcJit *self)
{
    g_ptr_array_unref(self->active);
    g_hash_table_unref(self->by_module);
    g_hash_table_unref(self->notes);
    g_free(self);
}

void bc_jit_advance(BcJit *self, int64_t time_ns)
{
    self->time_ns = time_ns;
}

static BcJitProcess *new_process(BcJit *jit, BcJitIdentity identity, int64_t born_ns)
{
    BcJitProcess *self = g_new(BcJitProcess, 1);
    *self = (BcJitProcess){jit, identity, born_ns};
    return self;
}

static void activate(BcJitProcess *self, BcProcessCode *inherited)
{
    if (self->code)
        return;
    const BcProcessRow *row = self->identity.row;
    const BcJitOwner owner = {row->pid, row->ns_pid, *self->identity.home};
    self->code = bc_process_code_new(&owner, self->born_ns, inherited);
    g_ptr_array_add(self->jit->active, self);
}

BcJitProcess *bc_jit_begin_process(BcJit *self, BcJitIdentity identity, BcJitProcess *parent)
{
    BcJitProcess *process = new_process(self, identity, self->time_ns);
    if (!parent)
        return process;
    parent->has_forked = true;
    process->runtime = parent->runtime;
    process->anonymous = parent->anonymous;
    process->builtins = parent->builtins;
    if (parent->code)
        activate(process, parent->code);
    return process;
}

BcJitProcess *bc_jit_meet_process(BcJit *self, BcJitIdentity identity, int64_t age_ns)
{
    return new_process(self, identity, read_clock(self).ns - age_ns);
}

static void take_last_look(BcJitProcess *self, int64_t ended_ns)
{
    if (self->last_name)
        return;
    self->last_name = g_strdup(self->identity.row->name ?: "a process");
    if (self->sightings || self->has_forked)
        bc_process_code_end(self->code, read_clock(self->jit), ended_ns);
}

void bc_jit_process_end(BcJitProcess *self)
{
    if (self->code)
        take_last_look(self, self->jit->time_ns);
    self->is_given_up = true;
    free_if_unused(self);
}

bool bc_jit_process_take_dump(BcJitProcess *self, const BcMapper *mapper,
                              const BcProcMapping *mapping)
{
    const char *name = strrchr(mapping->path, '/');
    if (!name || !g_str_has_prefix(name, "/jit-") || !g_ascii_isdigit(name[strlen("/jit-")]))
        return false;
    char *suffix;
    const uint64_t pid = g_ascii_strtoull(name + strlen("/jit-"), &suffix, 10);
    if (!g_str_equal(suffix, ".dump") && !g_str_equal(suffix, ".dump" BC_DELETED_SUFFIX))
        return false;

    /* A child has its parent's mapping too. */
    const uint32_t ns_pid = self->identity.row->ns_pid;
    const int fd = !ns_pid || pid == ns_pid ? bc_mapped_file_open_growing(mapper, mapping) : -1;
    if (fd >= 0) {
        activate(self, NULL);
        bc_process_code_set_dump(self->code, fd);
    }
    return true;
}

static bool holds(const ModuleIds *modules, uint32_t id)
{
    return modules->ids[0] == id || modules->ids[1] == id || modules->ids[2] == id;
}

static void add_id(ModuleIds *modules, uint32_t id)
{
    if (!holds(modules, id))
        *modules = (ModuleIds){{id, modules->ids[0], modules->ids[1]}};
}

static void add_anonymous(BcJitProcess *self, uint32_t id)
{
    add_id(&self->anonymous, id);

    /* While there is still a process whose root can be found. */
    if (!self->code) {
        activate(self, NULL);
        bc_process_code_refresh(self->code, read_clock(self->jit));
    }
}

void bc_jit_process_add_module(BcJitProcess *self, const BcProcMapping *mapping,
                               const BcModuleRow *module)
{
    const BcRuntime runtime = bc_runtime_of_file(module->path);
    self->runtime = runtime ?: self->runtime;

    /* V8's builtins are part of node, which may be stripped, and the map names them too. */
    if (runtime == BC_RUNTIME_NODE)
        add_id(&self->builtins, module->id);
    if (module->kind == BC_MODULE_ANONYMOUS && !g_str_equal(mapping->path, "[vsyscall]"))
        add_anonymous(self, module->id);
    if (self->code && self->runtime == BC_RUNTIME_JAVA)
        bc_process_code_expect_snapshots(self->code);
}

/* Returns whether it did. */
static bool claim_frame(BcJitProcess *self, BcFrame *frame, uint64_t address, unsigned n_samples,
                        const BcJitName **name)
{
    BcJit *jit = self->jit;
    const bool is_anonymous = holds(&self->anonymous, frame->module);
    if (!is_anonymous && !holds(&self->builtins, frame->module))
        return false;
    if (bc_process_code_looked_ns(self->code) < jit->time_ns)
        bc_process_code_refresh(self->code, read_clock(jit));

    const BcCodeAnswer answer =
        bc_process_code_find(self->code, address, (BcSpan){jit->time_ns, jit->time_ns}, false);
    if (!is_anonymous && !answer.piece)
        return false;
    if (!self->sightings) {
        self->sightings =
            bc_sightings_new(jit->catalog, jit->by_module, self->code, self->identity.row->pid);
        self->samples.may_skip_frames =
            bc_runtime_may_skip_frames(self->runtime, self->identity.row);
    }
    *frame = bc_sightings_add(self->sightings, address, jit->time_ns, n_samples, &answer, name);
    return true;
}

static void count_if_after_map(BcJitProcess *self, unsigned n_samples)
{
    const BcCodeFile *map = bc_process_code_file(self->code, BC_CODE_FILE_MAP);
    if (!map || bc_code_file_complete_ns(map) >= self->jit->time_ns)
        return;
    if (self->samples.map_ns != bc_code_file_complete_ns(map))
        self->samples.after_map = 0;
    self->samples.map_ns = bc_code_file_complete_ns(map);
    self->samples.after_map += n_samples;
}

void bc_jit_process_claim_frames(BcJitProcess *self, BcFrame *frames, const uint64_t *addresses,
                                 size_t count, unsigned n_samples)
{
    self->samples.all += n_samples;
    bool has_code = false, has_interpreter = false;
    for (size_t i = 0; self->code && i < count; i++) {
        const BcJitName *name;
        if (!claim_frame(self, &frames[i], addresses[i], i ? 0 : n_samples, &name))
            continue;
        has_code = true;
        has_interpreter |= g_strcmp0(name->function, BC_V8_INTERPRETER) == 0;
        self->samples.has_named_interpreted |= name->is_interpreted;
        self->samples.in_code += i ? 0 : n_samples;
    }
    self->samples.under_code += has_code ? n_samples : 0;
    self->samples.interpreted += has_interpreter ? n_samples : 0;
    if (has_code && self->runtime == BC_RUNTIME_JAVA)
        count_if_after_map(self, n_samples);
}

bool bc_jit_name_frame(BcJit *self, BcFrame frame)
{
    const BcSightings *sightings =
        g_hash_table_lookup(self->by_module, GUINT_TO_POINTER(frame.module));
    if (sightings)
        bc_sightings_write_name(sightings, frame);
    return sightings;
}

static size_t count_sightings(const BcJitProcess *self)
{
    return self->sightings ? bc_sightings_count(self->sightings) : 0;
}

/* Their frames keep the names that they have. */
static void bound_sightings(BcJit *self)
{
    size_t total = 0;
    BcJitProcess *largest = NULL;
    for (size_t i = 0; i < self->active->len; i++) {
        BcJitProcess *process = self->active->pdata[i];
        total += count_sightings(process);
        if (!largest || count_sightings(process) > count_sightings(largest))
            largest = process;
    }
    if (largest && total > MAX_SIGHTINGS) {
        self->forgotten_frames += count_sightings(largest);
        drop_sightings(largest);
    }
}

static void bound_pieces(BcJit *self)
{
    size_t total = 0;
    BcCodeFile *largest = NULL;
    for (size_t i = 0; i < self->active->len; i++) {
        const BcJitProcess *process = self->active->pdata[i];
        for (BcCodeFormat format = 0; format <= BC_CODE_FILE_DUMP; format++) {
            BcCodeFile *file = bc_process_code_file(process->code, format);
            total += file ? bc_code_file_count(file) : 0;
            if (file && (!largest || bc_code_file_count(file) > bc_code_file_count(largest)))
                largest = file;
        }
    }
    if (total > MAX_PIECES)
        bc_code_file_shrink(largest);
}

static void add_note(BcJit *self, const BcJitProcess *process)
{
    char *text;
    const char *fix;
    if (g_hash_table_size(self->notes) < MAX_NOTES &&
        bc_jit_advise(process->last_name, process->runtime, &process->samples, process->code, &text,
                      &fix)) {
        bc_catalog_add_advice(self->catalog, text, fix);
        g_hash_table_add(self->notes, text);
    }
}

/* Returns whether it has read all that there is. */
static bool catch_up(BcJit *self, BcJitProcess *process, int64_t deadline_us)
{
    while (process->sightings && g_get_monotonic_time() < deadline_us) {
        if (!bc_process_code_read_some(process->code))
            return true;
        bound_pieces(self);
    }
    return !process->sightings;
}

static void do_chores(BcJit *self)
{
    self->next_chores_ns = self->time_ns + CHORES_INTERVAL_NS;
    for (size_t i = 0; i < self->active->len; i++) {
        BcJitProcess *process = self->active->pdata[i];
        if (process->sightings && !process->last_name) {
            bc_process_code_refresh(process->code, read_clock(self));
            bc_sightings_watch(process->sightings);
        }
    }
    bound_pieces(self);
    bound_sightings(self);
}

size_t bc_jit_work(BcJit *self, int64_t budget_ns)
{
    const bool has_chores = self->time_ns >= self->next_chores_ns;
    if (has_chores)
        do_chores(self);

    const int64_t deadline_us =
        g_get_monotonic_time() + MAX(budget_ns, MIN_BUDGET_NS) / BC_NS_PER_US;
    size_t waiting = 0;
    for (size_t i = self->active->len; i--;) {
        BcJitProcess *process = self->active->pdata[i];
        if (!catch_up(self, process, deadline_us)) {
            waiting += count_sightings(process);
            continue;
        }
        if (process->sightings && (has_chores || process->last_name))
            bc_sightings_settle(process->sightings);
        if (process->last_name) {
            drop_sightings(process);
            add_note(self, process);
            g_ptr_array_remove_index_fast(self->active, i);
        }
    }
    bc_catalog_set_counter(self->catalog, "jit_frames_in_doubt", self->doubtful_frames);
    bc_catalog_set_counter(self->catalog, "jit_frames_forgotten", self->forgotten_frames);
    return waiting;
}

void bc_jit_finish(BcJit *self)
{
    for (size_t i = 0; i < self->active->len; i++)
        take_last_look(self->active->pdata[i], INT64_MAX);
}
