/* Other code in the file may lock and wait too. But each of the GIL's calls is followed by a fatal
 * error that quotes it, such as "PyCOND_WAIT(gil->cond) failed", and stripping leaves those. */
#include "target/python/versions/gil-waits.h"

#include <string.h>

#define MESSAGE_BYTES 48
#define MAX_WALKED_BYTES (32u << 20)

typedef struct {
    const BcDynamicSymbols *symbols;
    const BcMachineCode *code;
    GArray *calls; /* of BcInstruction: all that lock or wait */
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
    search->walked_bytes += part->bytes;
    BcInstructions walk = bc_machine_code_walk(search->code, part->start, part->bytes);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        if (step.kind == BC_INSTRUCTION_ADDRESS && is_gil_message(search, step.target))
            return true;
    }
    return false;
}

static void add_calls_in(Search *search, const BcRange *part)
{
    for (unsigned i = 0; i < search->calls->len; i++) {
        const BcInstruction *call = &g_array_index(search->calls, BcInstruction, i);
        if (bc_range_holds(part, call->start))
            bc_range_index_add(search->waits, call->start + 1, call->end - call->start - 1, 0, 0);
    }
}

static void examine(Search *search, const BcRange *function)
{
    g_autoptr(GArray) parts = bc_machine_code_parts(search->code, *function);
    bool is_gil = false;
    for (unsigned i = 0; !is_gil && i < parts->len; i++)
        is_gil = quotes_gil(search, &g_array_index(parts, BcRange, i));
    for (unsigned i = 0; is_gil && i < parts->len; i++)
        add_calls_in(search, &g_array_index(parts, BcRange, i));
}

BcRangeIndex *bc_gil_waits_find(const BcDynamicSymbols *symbols, const BcMachineCode *code)
{
    static const char *const names[] = {"pthread_cond_timedwait", "pthread_cond_wait",
                                        "pthread_mutex_lock", NULL};
    g_autoptr(GArray) slots = bc_dynamic_symbols_slots(symbols, names);
    g_autoptr(GArray) calls = bc_machine_code_calls(code, slots);
    Search search = {symbols, code, calls, bc_range_index_new(), 0};
    const BcRange *last = NULL;
    for (unsigned i = 0; i < calls->len && search.walked_bytes < MAX_WALKED_BYTES; i++) {
        const BcRange *function =
            bc_machine_code_extent(code, g_array_index(calls, BcInstruction, i).start);
        if (function && function != last)
            examine(&search, function);
        last = function;
    }
    bc_range_index_seal(search.waits);
    return search.waits;
}
