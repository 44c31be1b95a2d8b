#include "target/unwind/arch.h"

const BcArch *bc_arch_native(void)
{
#if defined(__x86_64__)
    return &bc_arch_x86_64;
#else
    return &bc_arch_arm64;
#endif
}

uint64_t bc_arch_native_address_mask(void)
{
    /* Stacks lie in the top half of the address space, whose size is the kernel's choice. */
    const uint64_t stack_address = (uintptr_t)__builtin_frame_address(0);
    return bc_arch_native()->has_link_register ? UINT64_MAX >> __builtin_clzll(stack_address)
                                               : UINT64_MAX;
}

BcRegisters bc_arch_registers_from_pt(const BcArch *self, const uint64_t *pt_regs)
{
    BcRegisters registers = {.pc = pt_regs[self->pt_words[self->n_registers]], .pc_is_exact = true};
    for (unsigned number = 0; number < self->n_registers; number++)
        bc_registers_set(&registers, number, pt_regs[self->pt_words[number]]);
    return registers;
}
