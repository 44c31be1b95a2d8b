/* Walks x86-64 or ARM64 code from a function's start, and gives the instructions that name an
 * address. It reads only the bytes that it is given, which may be garbage. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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
    uint64_t sources[32];
} BcInstructions;

/* Returns false at the end, or at bytes that are no instruction. */
bool bc_instructions_next(BcInstructions *self, BcInstruction *instruction);
