#include "target/jit/sightings.h"

#include "common/base/intern.h"
#include "target/jit/fingerprint.h"

#define WATCHED_AT_ONCE 1024

/* While a jitdump lags, sightings are kept short, so that its times can tell them apart later. They
 * lengthen with the lag, or a quiet process would get new stacks for ever. */
#define MIN_SLICE_NS (100 * BC_NS_PER_MS)
#define SLICES_PER_LAG 4

typedef struct {
    uint64_t address;
    BcSpan during;
    uint64_t code_key; /* what the files said at the time */
    BcJitName name;
    uint32_t turn;      /* how many sightings the address had before */
    uint32_t latest;    /* in an address's first sighting, the id of its last */
    uint32_t n_samples; /* whose innermost user frame it is */
    BcFingerprint fingerprint;
    bool is_watched;
    bool was_replaced;
    bool is_unsettled;
    bool is_in_doubt;
} Sighting;

struct BcSightings {
    BcCatalog *catalog;
    GHashTable *by_module;
    const BcProcessCode *code;
    uint32_t pid;

    GArray *modules;   /* by turn */
    BcIntern *ids;     /* (address, module) */
    GArray *sightings; /* by id, less one */
    GArray *unsettled; /* ids */
    uint64_t settled_revision;
    size_t next_watched;
};

static void clear_sighting(void *sighting)
{
    bc_jit_name_clear(&((Sighting *)sighting)->name);
}

BcSightings *bc_sightings_new(BcCatalog *catalog, GHashTable *by_module, const BcProcessCode *code,
                              uint32_t pid)
{
    BcSightings *self = g_new(BcSightings, 1);
    *self = (BcSightings){
        catalog,
        by_module,
        code,
        pid,
        .modules = g_array_new(false, false, sizeof(uint32_t)),
        .ids = bc_intern_new(),
        .sightings = g_array_new(false, false, sizeof(Sighting)),
        .unsettled = g_array_new(false, false, sizeof(uint32_t)),
    };
    g_array_set_clear_func(self->sightings, clear_sighting);
    return self;
}

void bc_sightings_free(BcSightings *self)
{
    for (size_t i = 0; i < self->modules->len; i++) {
        const uint32_t module = g_array_index(self->modules, uint32_t, i);
        g_hash_table_remove(self->by_module, GUINT_TO_POINTER(module));
        bc_catalog_retire_module(self->catalog, module);
    }
    g_array_unref(self->modules);
    bc_intern_free(self->ids);
    g_array_unref(self->sightings);
    g_array_unref(self->unsettled);
    g_free(self);
}

static Sighting *by_id(const BcSightings *self, uint32_t id)
{
    return &g_array_index(self->sightings, Sighting, id - 1);
}

static uint32_t module_for(BcSightings *self, uint32_t turn)
{
    if (turn == self->modules->len) {
        const BcModuleRow row = {.kind = BC_MODULE_ANONYMOUS, .path = "[jit]"};
        const uint32_t module = bc_catalog_put_module(self->catalog, &row);
        g_array_append_val(self->modules, module);
        g_hash_table_insert(self->by_module, GUINT_TO_POINTER(module), self);
    }
    return g_array_index(self->modules, uint32_t, turn);
}

static uint64_t key_of(const BcCodeAnswer *answer)
{
    const BcPiece *piece = answer->piece;
    return piece ? piece->start ^ (uint64_t)piece->label_hash << 32 : answer->is_in_doubt;
}

static BcJitName name_of(const BcCodeAnswer *answer, uint64_t address)
{
    return answer->piece ? bc_code_file_name(answer->file, answer->piece, address) : (BcJitName){0};
}

/* A snapshot's names hold only until the next. */
static bool may_be_named_late(const BcSightings *self, bool is_listed)
{
    return !is_listed || bc_process_code_writes_snapshots(self->code);
}

static uint32_t begin(BcSightings *self, uint64_t address, uint32_t turn, int64_t time_ns,
                      const BcCodeAnswer *answer)
{
    Sighting sighting = {address,        {time_ns, time_ns},
                         key_of(answer), name_of(answer, address),
                         turn,           .is_in_doubt = answer->is_in_doubt};
    sighting.is_watched = may_be_named_late(self, answer->piece || answer->is_in_doubt) &&
                          bc_fingerprint_take(&sighting.fingerprint, self->pid, address);
    g_array_append_val(self->sightings, sighting);
    return bc_intern_add(self->ids, (BcPair){address, module_for(self, turn)}, NULL);
}

static bool goes_on(const BcSightings *self, const Sighting *sighting, int64_t time_ns,
                    const BcCodeAnswer *answer)
{
    if (sighting->was_replaced || sighting->code_key != key_of(answer))
        return false;
    const BcCodeFile *dump = bc_process_code_file(self->code, BC_CODE_FILE_DUMP);
    if (!answer->awaits_dump || !dump)
        return true;
    const int64_t lag_ns = sighting->during.start_ns - bc_code_file_complete_ns(dump);
    return time_ns - sighting->during.start_ns < MAX(lag_ns / SLICES_PER_LAG, MIN_SLICE_NS);
}

BcFrame bc_sightings_add(BcSightings *self, uint64_t address, int64_t time_ns, unsigned n_samples,
                         const BcCodeAnswer *answer, const BcJitName **name)
{
    const uint32_t first = bc_intern_find(self->ids, (BcPair){address, module_for(self, 0)});
    uint32_t id = first ? by_id(self, first)->latest : 0;
    if (!id || !goes_on(self, by_id(self, id), time_ns, answer)) {
        id = begin(self, address, id ? by_id(self, id)->turn + 1 : 0, time_ns, answer);
        by_id(self, first ?: id)->latest = id;
    }

    Sighting *sighting = by_id(self, id);
    sighting->n_samples += n_samples;
    sighting->during.start_ns = MIN(sighting->during.start_ns, time_ns);
    sighting->during.end_ns = MAX(sighting->during.end_ns, time_ns);
    if (!sighting->is_unsettled && (!answer->is_final || !sighting->name.function)) {
        sighting->is_unsettled = true;
        g_array_append_val(self->unsettled, id);
    }
    *name = &sighting->name;
    return (BcFrame){module_for(self, sighting->turn), address};
}

static void write_name(const BcSightings *self, const Sighting *sighting)
{
    const BcJitName *name = &sighting->name;
    const BcFrame frame = {g_array_index(self->modules, uint32_t, sighting->turn),
                           sighting->address};
    bc_catalog_add_name(self->catalog, frame, frame.offset, name->script,
                        &(BcSourceLine){name->function, name->file, name->line}, 1);
}

void bc_sightings_write_name(const BcSightings *self, BcFrame frame)
{
    const uint32_t id = bc_intern_find(self->ids, (BcPair){frame.offset, frame.module});
    if (id && by_id(self, id)->name.function)
        write_name(self, by_id(self, id));
}

static void settle(const BcSightings *self, Sighting *sighting)
{
    const BcCodeAnswer answer = bc_process_code_find(self->code, sighting->address,
                                                     sighting->during, sighting->was_replaced);
    sighting->is_unsettled = !answer.is_final || !answer.piece;
    sighting->is_in_doubt = answer.is_in_doubt;
    const bool may_gain_lines = answer.piece && answer.piece->lines_back && answer.is_final;
    if (key_of(&answer) == sighting->code_key && !may_gain_lines)
        return;

    BcJitName old = sighting->name;
    sighting->name = name_of(&answer, sighting->address);
    sighting->code_key = key_of(&answer);
    if (old.function != sighting->name.function || old.file != sighting->name.file ||
        old.line != sighting->name.line)
        write_name(self, sighting);
    bc_jit_name_clear(&old);
}

void bc_sightings_settle(BcSightings *self)
{
    const uint64_t revision = bc_process_code_revision(self->code);
    if (revision == self->settled_revision)
        return;
    self->settled_revision = revision;
    for (size_t i = self->unsettled->len; i--;) {
        Sighting *sighting = by_id(self, g_array_index(self->unsettled, uint32_t, i));
        settle(self, sighting);
        if (!sighting->is_unsettled)
            g_array_remove_index_fast(self->unsettled, i);
    }
}

void bc_sightings_watch(BcSightings *self)
{
    for (size_t i = 0; i < MIN(self->unsettled->len, WATCHED_AT_ONCE); i++) {
        const size_t place = self->next_watched++ % self->unsettled->len;
        Sighting *sighting = by_id(self, g_array_index(self->unsettled, uint32_t, place));
        BcFingerprint now;
        if (sighting->is_watched && may_be_named_late(self, sighting->name.function) &&
            bc_fingerprint_take(&now, self->pid, sighting->address) &&
            bc_fingerprints_differ(&now, &sighting->fingerprint)) {
            sighting->was_replaced = true;
            sighting->is_watched = false;
        }
    }
}

size_t bc_sightings_count(const BcSightings *self)
{
    return self->sightings->len;
}

size_t bc_sightings_count_doubtful(const BcSightings *self)
{
    size_t count = 0;
    for (uint32_t id = 1; id <= self->sightings->len; id++)
        count += by_id(self, id)->is_in_doubt;
    return count;
}

uint64_t bc_sightings_count_unnamed_samples(const BcSightings *self)
{
    uint64_t count = 0;
    for (uint32_t id = 1; id <= self->sightings->len; id++)
        count += by_id(self, id)->name.function ? 0 : by_id(self, id)->n_samples;
    return count;
}
