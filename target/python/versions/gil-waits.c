/* Other code in the file may lock and wait too. But each of the GIL's calls is followed by a fatal
 * error that quotes it, such as "PyCOND_WAIT(gil->cond) failed", and stripping leaves those. */
#include "target/python/versions/gil-waits.h"

#include <string.h>

#define MESSAGE_BYTES 48
#define MAX_WALKED_BYTES (16u << 20)
#define TIMED_WAIT "pthread_cond_timedwait"

typedef struct {
    const BcDynamicSymbols *symbols;
    const BcMachineCode *code;
    GArray *calls;        /* of BcInstruction: all that lock or wait */
    GHashTable *wrappers; /* from a function's start to its timed wait, in `calls` */
    BcRangeIndex *waits;
    uint64_t walked_bytes;
} Search;

static bool is_gil_message(const Search *search, uint64_t address)
{
    char text[MESSAGE_BYTES + 1] = {0};
    return bc_dynamic_symbols_read(search->symbols, address, text, MESSAGE_BYTES) &&
           (g_str_has_prefix(text, "PyMUTEX_LOCK(") || g_str_has_prefix(text, "PyCOND_WAIT(")) &&
           (strstr(text, "gil") || strstr(text, "switch_"));
}

static bool quotes_gil(Search *search, const BcRange *part)
{
    BcInstructions walk = bc_machine_code_walk(search->code, part->start, part->bytes);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        if (step.kind == BC_INSTRUCTION_ADDRESS && is_gil_message(search, step.target))
            return true;
    }
    return false;
}

static void add_wait(Search *search, const BcInstruction *call)
{
    bc_range_index_add(search->waits, call->start + 1, call->end - call->start - 1, 0, 0);
}

static void add_waits_in(Search *search, const BcRange *part)
{
    for (unsigned i = 0; i < search->calls->len; i++) {
        const BcInstruction *call = &g_array_index(search->calls, BcInstruction, i);
        if (bc_range_holds(part, call->start))
            add_wait(search, call);
    }
    BcInstructions walk = bc_machine_code_walk(search->code, part->start, part->bytes);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        const BcInstruction *wrapped = g_hash_table_lookup(search->wrappers, &step.target);
        if (wrapped && step.kind == BC_INSTRUCTION_CALL)
            add_wait(search, wrapped);
    }
}

static void examine(Search *search, const BcRange *function)
{
    g_autoptr(GArray) parts = bc_machine_code_parts(search->code, *function);
    bool is_gil = false;
    for (unsigned i = 0; i < parts->len; i++) {
        const BcRange *part = &g_array_index(parts, BcRange, i);
        search->walked_bytes += part->bytes;
        is_gil = is_gil || quotes_gil(search, part);
    }
    for (unsigned i = 0; is_gil && i < parts->len; i++)
        add_waits_in(search, &g_array_index(parts, BcRange, i));
}

/* A debug build does not inline PyCOND_TIMEDWAIT(), which quotes nothing. */
static void note_wrappers(Search *search, const BcImport *timed_wait)
{
    for (unsigned i = 0; i < search->calls->len; i++) {
        BcInstruction *call = &g_array_index(search->calls, BcInstruction, i);
        const BcRange *function = bc_machine_code_extent(search->code, call->start);
        if (function && call->target == timed_wait->slot)
            g_hash_table_insert(search->wrappers, (void *)&function->start, call);
    }
}

static void find_calls(Search *search, const GArray *imports)
{
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < imports->len; i++)
        g_array_append_val(slots, g_array_index(imports, BcImport, i).slot);
    search->calls = bc_machine_code_calls(search->code, slots);
    for (unsigned i = 0; i < imports->len; i++) {
        if (g_str_equal(g_array_index(imports, BcImport, i).name, TIMED_WAIT))
            note_wrappers(search, &g_array_index(imports, BcImport, i));
    }
}

BcRangeIndex *bc_gil_waits_find(const BcDynamicSymbols *symbols, const BcMachineCode *code)
{
    static const char *const names[] = {TIMED_WAIT, "pthread_cond_wait", "pthread_mutex_lock",
                                        NULL};
    g_autoptr(GArray) imports = bc_dynamic_symbols_imports(symbols, names);
    g_autoptr(GHashTable) wrappers = g_hash_table_new(g_int64_hash, g_int64_equal);
    Search search = {
        .symbols = symbols, .code = code, .wrappers = wrappers, .waits = bc_range_index_new()};
    find_calls(&search, imports);

    const BcRange *last = NULL;
    for (unsigned i = 0; i < search.calls->len && search.walked_bytes < MAX_WALKED_BYTES; i++) {
        const BcRange *function =
            bc_machine_code_extent(code, g_array_index(search.calls, BcInstruction, i).start);
        if (function && function != last)
            examine(&search, function);
        last = function;
    }
    g_array_unref(search.calls);
    bc_range_index_seal(search.waits);
    return search.waits;
}
