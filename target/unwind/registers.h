/* A thread's user registers, by their DWARF numbers, each either known or not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BC_MAX_REGISTERS 32

typedef struct {
    uint64_t pc;
    uint64_t values[BC_MAX_REGISTERS];
    uint32_t known;
    bool pc_is_exact; /* and not a return address, which lies after its call */
} BcRegisters;

static inline void bc_registers_set(BcRegisters *self, unsigned number, uint64_t value)
{
    self->values[number] = value;
    self->known |= 1U << number;
}

static inline bool bc_registers_get(const BcRegisters *self, unsigned number, uint64_t *value)
{
    if (number >= BC_MAX_REGISTERS || !(self->known & 1U << number))
        return false;
    *value = self->values[number];
    return true;
}
