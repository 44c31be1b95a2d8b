/* Walks x86-64 or ARM64 code from a function's start, and gives the instructions that name an
 * address. It reads only the bytes that it is given, which may be garbage. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    BC_INSTRUCTION_OTHER, /* never given */
    BC_INSTRUCTION_CALL,
    BC_INSTRUCTION_JUMP,         /* conditional or not */
    BC_INSTRUCTION_CALL_THROUGH, /* the target is where the callee's address is kept */
    BC_INSTRUCTION_JUMP_THROUGH,
    BC_INSTRUCTION_LOAD,    /* of a word from the target */
    BC_INSTRUCTION_ADDRESS, /* puts the target in a register; it may be only a number */
} BcInstructionKind;

typedef struct {
    BcInstructionKind kind;
    uint64_t start;
    uint64_t end;
    uint64_t target;
} BcInstruction;

/* Set the first four, and leave the rest 0. */
typedef struct {
    uint16_t machine;
    const uint8_t *code;
    size_t bytes;
    uint64_t address;

    /* ARM64 builds an address in steps: what each register was last set to, or loaded from. */
    uint64_t values[32];
    bool has_value[32];
    uint64_t sources[32];
    uint64_t spilled_sources[32]; /* the same for the words at the sp */
} BcInstructions;

/* Returns false at the end, or at bytes that are no instruction. */
bool bc_instructions_next(BcInstructions *self, BcInstruction *instruction);

/* Whether the address is one of `targets`, which like `places` below are of uint64_t. */
bool bc_instructions_is_target(const GArray *targets, uint64_t address);

/* Many times faster than a walk, and needs no function's start, but finds too much. Adds to
 * `places` a bounded number of addresses, each inside what may be a direct call of one of
 * `targets`. */
void bc_instructions_skim_for_calls(const BcInstructions *self, const GArray *targets,
                                    GArray *places);

/* The same for what may call or jump through one of `slots`, or load it in order to. */
void bc_instructions_skim_for_slots(const BcInstructions *self, const GArray *slots,
                                    GArray *places);
