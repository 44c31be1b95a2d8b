#include "target/unwind/arch.h"

#include <elf.h>
#include <string.h>

enum {
    RAX = 0,
    RBX = 3,
    RBP = 6,
    RSP = 7,
    R12 = 12,
    R13,
    R14,
    R15,
    RIP
};

/* rax rdx rcx rbx rsi rdi rbp rsp r8-r15 rip */
static const uint8_t pt_words[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
static const uint8_t signal_words[] = {18, 17, 19, 16, 14, 13, 15, 20, 5,
                                       6,  7,  8,  9,  10, 11, 12, 21};

static bool frameless(BcRule *rule, BcRuleKind kind, int32_t pushed_words)
{
    *rule = (BcRule){
        .kind = kind,
        .cfa = {.base = RSP, .offset = 8 + 8 * pushed_words},
        .n_saved = 1,
        .saved = {{RIP, BC_BASE_CFA, true, -8}},
    };
    return true;
}

#define MATCHES(code, at, pattern) \
    (memcmp((code)->bytes + BC_CODE_BEFORE + (at), pattern, sizeof(pattern) - 1) == 0)

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SYSCALL "\x0f\x05"
#define TEST_RAX "\x48\x85\xc0"
#define TEST_EAX "\x85\xc0"
#define START_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24" /* the root of a makecontext() stack */
#define SIGRETURN "\x48\xc7\xc0\x0f\0\0\0" SYSCALL

/* lld writes no CFI for its stubs. A lazy stub pushes its number and jumps to the first entry,
 * which pushes another word. */
static bool plt_rule(const BcCode *code, BcRule *rule)
{
    if (strncmp(code->section, ".plt", 4) != 0 && strcmp(code->section, ".iplt") != 0)
        return false;
    const int in_entry = (int)(code->into_section % 16);
    if (code->into_section == 0 && MATCHES(code, 0, "\xff\x35"))
        return frameless(rule, BC_RULE_CALL, 1);
    if (code->into_section == 6 && MATCHES(code, -6, "\xff\x35"))
        return frameless(rule, BC_RULE_CALL, 2);
    return frameless(rule, BC_RULE_CALL, in_entry >= 9 && MATCHES(code, -5, "\x68"));
}

/* glibc ends the CFI of clone and clone3 before the system call, and resumes it in the child. */
static bool is_in_clone(const BcCode *code)
{
    for (int at = -9; at <= 0; at++)
        if (MATCHES(code, at, SYSCALL TEST_RAX "\x7c") ||
            MATCHES(code, at, SYSCALL TEST_EAX "\x7c"))
            return true;
    return false;
}

static bool rule_from_code(const BcCode *code, BcRule *rule)
{
    if (MATCHES(code, 0, SIGRETURN) || MATCHES(code, -7, SIGRETURN) ||
        (code->pc_is_exact && MATCHES(code, -9, SIGRETURN))) {
        *rule = (BcRule){.kind = BC_RULE_SIGNAL};
        return true;
    }
    if (MATCHES(code, 0, START_CONTEXT) || MATCHES(code, 0, ENDBR64 START_CONTEXT)) {
        *rule = (BcRule){.kind = BC_RULE_ROOT};
        return true;
    }
    if (!code->pc_is_exact)
        return false;
    if (plt_rule(code, rule))
        return true;
    if (is_in_clone(code))
        return frameless(rule, BC_RULE_CLONE, 0);

    /* At its two ends, a function has no frame record. */
    if (MATCHES(code, 0, ENDBR64) || MATCHES(code, 0, "\x55\x48\x89\xe5") ||
        MATCHES(code, 0, "\xc3"))
        return frameless(rule, BC_RULE_CALL, 0);
    if (MATCHES(code, -1, "\x55\x48\x89\xe5"))
        return frameless(rule, BC_RULE_CALL, 1);

    /* _init and _fini only align the stack. */
    if (strcmp(code->section, ".init") == 0 || strcmp(code->section, ".fini") == 0)
        return frameless(rule, BC_RULE_CALL, !MATCHES(code, 0, "\x48\x83\xec\x08"));
    return false;
}

const BcArch bc_arch_x86_64 = {
    .elf_machine = EM_X86_64,
    .sp = RSP,
    .fp = RBP,
    .return_address = RIP,
    .syscall_result = RAX,
    .go_g = R14,
    .followed = 1U << RBX | 1U << RBP | 1U << R12 | 1U << R13 | 1U << R14 | 1U << R15 | 1U << RIP,
    .n_registers = RIP,
    .pt_words = pt_words,
    .signal_words = signal_words,
    .frame_pointer_rule =
        {
            .kind = BC_RULE_FRAME_POINTER,
            .cfa = {.base = RBP, .offset = 16},
            .n_saved = 2,
            .saved = {{RIP, BC_BASE_CFA, true, -8}, {RBP, BC_BASE_CFA, true, -16}},
        },
    .rule_from_code = rule_from_code,
};
