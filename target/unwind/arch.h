/* What the unwinder must know about an architecture. Both are always built, so both are tested. */
#pragma once

#include "target/unwind/registers.h"
#include "target/unwind/rule.h"

#include <stddef.h>

/* The machine code around an address that has no CFI. Bytes outside the file's code are 0. */
#define BC_CODE_BEFORE 12
#define BC_CODE_AFTER 16

typedef struct {
    uint8_t bytes[BC_CODE_BEFORE + BC_CODE_AFTER]; /* around the pc */
    bool pc_is_exact;
    bool is_dynamic; /* the file is linked dynamically */
    const char *section;
    uint64_t into_section;
    const uint8_t *whole_section; /* NULL for a large one */
    size_t section_bytes;
} BcCode;

typedef struct {
    uint16_t elf_machine;
    uint8_t sp;
    uint8_t fp;
    uint8_t return_address; /* the link register, or the column that stands for the pc */
    bool has_link_register;
    uint8_t syscall_result;
    uint8_t go_g;      /* where Go code keeps its G: see kernel-bpf/go-threads.h */
    uint32_t followed; /* the registers that a caller's rule can depend on */

    /* For each register and then the pc, its word in struct pt_regs and in a signal frame. */
    size_t n_registers;
    const uint8_t *pt_words;
    const uint8_t *signal_words;

    BcRule frame_pointer_rule;

    /* Recognises PLT stubs, signal trampolines and the like. */
    bool (*rule_from_code)(const BcCode *code, BcRule *rule);

    /* Corrects a rule from CFI by the code around it, in which its address is at `at`; or NULL. */
    void (*amend_rule)(const uint8_t *code, size_t bytes, size_t at, BcRule *rule);
} BcArch;

extern const BcArch bc_arch_x86_64;
extern const BcArch bc_arch_arm64;

const BcArch *bc_arch_native(void);

/* The bits of a return address that are not a signature. */
uint64_t bc_arch_native_address_mask(void);

BcRegisters bc_arch_registers_from_pt(const BcArch *self, const uint64_t *pt_regs);
