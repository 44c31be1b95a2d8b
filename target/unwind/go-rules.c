#include "target/unwind/go-rules.h"

#include <string.h>

#define MAX_CODE_BYTES 1024 /* of the runtime's functions that are searched */

/* Instructions, or their first bytes. */
#define X86_RET "\xc3"
#define X86_SYSCALL "\x0f\x05"
#define X86_ALIGN_SP "\x48\x83\xe4\xf0"
#define X86_RESERVE_64 "\x48\x83\xec\x40"
#define X86_RELEASE "\x48\x83\xc4"
#define X86_SAVE_FP "\x48\x89\x6c\x24"
#define X86_SAVE_FP_FAR "\x48\x89\xac\x24"
#define X86_POINT_FP "\x48\x8d\x6c\x24"
#define X86_COPY_SP_TO_FP "\x48\x89\xe5"
#define ARM64_RET "\xc0\x03\x5f\xd6"
#define ARM64_SVC "\x01\x00\x00\xd4"
#define ARM64_SAVE_FP "\xfd\x83\x1f\xf8"
#define ARM64_POINT_FP "\xfd\x23\x00\xd1"
#define ARM64_BLR 0xd63f0000U
#define ARM64_BLR_MASK 0xfffffc1fU
#define ARM64_SAVE_RECORD 0xa9007bfdU /* stp x29, x30, [sp, #N] */
#define ARM64_SAVE_RECORD_MASK 0xffc07fffU

typedef struct {
    const BcGoTable *table;
    const BcArch *arch;
    bool is_arm64;
    BcGoFunction function;
    uint64_t address;
    bool pc_is_exact;
} Place;

typedef struct {
    uint8_t bytes[MAX_CODE_BYTES];
    size_t n_bytes;
} Code;

static bool has_bytes(const Place *place, uint64_t address, const char *pattern, size_t bytes)
{
    uint8_t code[4];
    return bc_go_table_read_code(place->table, address, code, bytes) &&
           memcmp(code, pattern, bytes) == 0;
}

#define IS_AHEAD(place, offset, pattern) \
    has_bytes(place, (place)->address + (offset), pattern, sizeof(pattern) - 1)

/* The function's code from its start to the place. */
static Code code_before(const Place *place)
{
    Code code = {.n_bytes = MIN(place->address - place->function.start, MAX_CODE_BYTES)};
    if (!bc_go_table_read_code(place->table, place->function.start, code.bytes, code.n_bytes))
        code.n_bytes = 0;
    return code;
}

#define FIND(code, pattern) memmem((code).bytes, (code).n_bytes, pattern, sizeof(pattern) - 1)

static void add_saved(BcRule *rule, uint8_t target, int32_t offset)
{
    rule->saved[rule->n_saved++] = (BcLocation){target, BC_BASE_CFA, true, offset};
}

static bool is_about_to_save_fp(const Place *place)
{
    if (!place->pc_is_exact || place->address != place->function.frame_start)
        return false;
    return place->is_arm64 ? IS_AHEAD(place, 0, ARM64_SAVE_FP)
                           : IS_AHEAD(place, 0, X86_SAVE_FP) || IS_AHEAD(place, 0, X86_SAVE_FP_FAR);
}

/* x86-64 has the return address above the frame, and ARM64 at its bottom. The caller's frame
 * pointer is the word below it. */
static BcRule plain_rule(const Place *place)
{
    const int32_t frame_bytes = place->function.frame_bytes;
    const int32_t return_offset = place->is_arm64 ? -frame_bytes : -8;
    BcRule rule = {
        .kind = BC_RULE_CALL,
        .cfa = {.base = place->arch->sp, .offset = frame_bytes + (place->is_arm64 ? 0 : 8)},
        .has_go_record = frame_bytes && !place->pc_is_exact,
    };
    if (return_offset)
        add_saved(&rule, place->arch->return_address, return_offset);
    if (frame_bytes && is_about_to_save_fp(place))
        return rule;
    if (frame_bytes)
        add_saved(&rule, place->arch->fp, return_offset - 8);
    rule.reach_bytes = MIN(place->function.frame_end - place->address - 1, BC_RULE_MAX_REACH_BYTES);
    return rule;
}

static BcRule with_turn(const Place *place, enum bc_turn turn)
{
    BcRule rule = plain_rule(place);
    rule.turn = turn;
    return rule;
}

static BcRule root_rule(const Place *place)
{
    return (BcRule){.kind = BC_RULE_ROOT, .turn = BC_TURN_GO_ROOT};
}

static BcRule signal_rule(const Place *place)
{
    return (BcRule){.kind = BC_RULE_SIGNAL};
}

static BcRule interruption_rule(const Place *place)
{
    BcRule rule = with_turn(place, BC_TURN_INTERRUPTION);
    rule.has_go_record = false; /* the interrupted function may have none */
    return rule;
}

static BcRule scheduler_rule(const Place *place)
{
    return with_turn(place, BC_TURN_SCHEDULER);
}

static BcRule system_stack_rule(const Place *place)
{
    return with_turn(place, BC_TURN_SYSTEM_STACK);
}

static BcRule more_stack_rule(const Place *place)
{
    return with_turn(place, BC_TURN_MORE_STACK);
}

static bool is_in_prologue_or_epilogue(const Place *place)
{
    if (!place->function.frame_bytes)
        return true;
    if (!place->pc_is_exact)
        return false;
    if (place->is_arm64)
        return is_about_to_save_fp(place) || IS_AHEAD(place, 0, ARM64_POINT_FP) ||
               IS_AHEAD(place, 4, ARM64_RET);
    return is_about_to_save_fp(place) || IS_AHEAD(place, 0, X86_POINT_FP) ||
           IS_AHEAD(place, 0, X86_COPY_SP_TO_FP) ||
           (IS_AHEAD(place, 0, X86_RELEASE) && IS_AHEAD(place, 4, X86_RET));
}

/* For a function that switches stacks and leaves its frame pointer on the first. */
static BcRule far_frame_rule(const Place *place)
{
    if (is_in_prologue_or_epilogue(place))
        return plain_rule(place);
    BcRule rule = with_turn(place, BC_TURN_FAR_FRAME);
    rule.has_go_record = true;
    rule.cfa.base = place->arch->fp;
    rule.cfa.offset = place->is_arm64 ? place->function.frame_bytes + 8 : 16;
    return rule;
}

static BcRule c_call_rule(const Place *place)
{
    if (place->pc_is_exact)
        return system_stack_rule(place);
    if (place->is_arm64) {
        uint32_t call = 0;
        bc_go_table_read_code(place->table, place->address - 3, &call, sizeof call);
        return with_turn(place, (call & ARM64_BLR_MASK) == ARM64_BLR ? BC_TURN_C_CALL
                                                                     : BC_TURN_SYSTEM_STACK);
    }
    const Code code = code_before(place);
    if (!FIND(code, X86_ALIGN_SP))
        return system_stack_rule(place);
    return with_turn(place, FIND(code, X86_RESERVE_64) ? BC_TURN_WIDE_C_CALL : BC_TURN_C_CALL);
}

/* C calls this, so on ARM64 it saves its return address as C does, and not where Go would. */
static BcRule c_entry_rule(const Place *place)
{
    BcRule rule = plain_rule(place);
    if (!place->is_arm64 || !place->function.frame_bytes)
        return rule;
    rule.n_saved = 0;
    rule.has_go_record = false;
    const Code code = code_before(place);
    for (size_t at = 0; at + 4 <= code.n_bytes && !rule.n_saved; at += 4) {
        uint32_t word;
        memcpy(&word, code.bytes + at, sizeof word);
        if ((word & ARM64_SAVE_RECORD_MASK) != ARM64_SAVE_RECORD)
            continue;
        const int32_t offset = (int32_t)(word >> 15 & 0x3f) * 8 - place->function.frame_bytes;
        add_saved(&rule, place->arch->fp, offset);
        add_saved(&rule, place->arch->return_address, offset + 8);
    }
    return rule;
}

/* Both threads go on from the system call. What follows the first return is the new one's. */
static BcRule clone_rule(const Place *place)
{
    const Code code = code_before(place);
    const uint8_t *call = place->is_arm64 ? FIND(code, ARM64_SVC) : FIND(code, X86_SYSCALL);
    BcRule rule = plain_rule(place);
    if (!call)
        return rule;
    const char *ret = place->is_arm64 ? ARM64_RET : X86_RET;
    if (memmem(call, code.bytes + code.n_bytes - call, ret, strlen(ret)))
        return root_rule(place);
    rule.kind = BC_RULE_CLONE;
    return rule;
}

static const struct {
    const char *name;
    bool is_assembly; /* which tells it from a wrapper of the same name */
    BcRule (*rule)(const Place *place);
} special_functions[] = {
    {"runtime.goexit", true, root_rule},
    {"runtime.mstart", false, root_rule},
    {"runtime.rt0_go", true, root_rule},
    /* These leave a goroutine for good, or enter one. */
    {"runtime.mcall", true, root_rule},
    {"gogo", true, root_rule},
    {"runtime.clone", true, clone_rule},
    {"runtime.sigreturn", true, signal_rule},
    {"runtime.sigreturn__sigaction", true, signal_rule},
    {"runtime.asyncPreempt", true, interruption_rule},
    {"runtime.sigpanic", false, interruption_rule},
    {"runtime.schedule", false, scheduler_rule},
    {"runtime.systemstack", true, system_stack_rule},
    {"runtime.morestack", true, more_stack_rule},
    {"runtime.asmcgocall", true, c_call_rule},
    {"crosscall2", true, c_entry_rule},
    {"runtime.cgocallback", true, far_frame_rule},
    /* These call the vDSO. */
    {"runtime.nanotime1", true, far_frame_rule},
    {"runtime.walltime", true, far_frame_rule},
    {"runtime.walltime1", true, far_frame_rule},
    {"runtime.vgetrandom1", true, far_frame_rule},
    {"time.now", true, far_frame_rule},
};

static BcRule rule_of(const Place *place)
{
    const BcGoFunction *function = &place->function;
    if (function->frame_bytes < 0 || function->frame_bytes > INT32_MAX - 16)
        return (BcRule){.kind = BC_RULE_NONE};
    for (size_t i = 0; i < G_N_ELEMENTS(special_functions); i++) {
        if (g_str_equal(function->name, special_functions[i].name) &&
            (function->is_assembly || !special_functions[i].is_assembly)) {
            BcRule rule = special_functions[i].rule(place);
            rule.reach_bytes = 0;
            return rule;
        }
    }
    if (function->moves_sp)
        return (BcRule){.kind = BC_RULE_NONE};
    return plain_rule(place);
}

bool bc_go_rule_at(const BcGoTable *table, const BcArch *arch, uint64_t address, bool pc_is_exact,
                   BcRule *rule)
{
    Place place = {table, arch, arch->has_link_register, {0}, address, pc_is_exact};

    /* A signal's handler returns to the very start of its trampoline. */
    if (!pc_is_exact && bc_go_table_find(table, address + 1, &place.function) &&
        place.function.start == address + 1) {
        *rule = rule_of(&place);
        if (rule->kind == BC_RULE_SIGNAL)
            return true;
    }
    if (!bc_go_table_find(table, address, &place.function))
        return false;
    *rule = rule_of(&place);
    return true;
}
