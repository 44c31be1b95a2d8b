#include "target/unwind/go-turns.h"

#include "kernel-bpf/go-threads.h"

static BcGoTurn leave_c_call(const BcUnwinder *unwinder, uint64_t at, BcRegisters *registers)
{
    uint64_t first, second, sp;
    if (!unwinder->read_word(unwinder->data, at, &first) ||
        !unwinder->read_word(unwinder->data, at + 8, &second))
        return BC_GO_LOST;
    const struct bc_go_c_call call =
        bc_go_c_call_of(first, second, unwinder->arch->has_link_register);
    if (!bc_go_sp_before_c_call(unwinder->read_word, unwinder->data, call, &sp))
        return BC_GO_LOST;
    bc_registers_set(registers, unwinder->arch->sp, sp);
    return BC_GO_STEP;
}

/* The goroutine was saved as it will go on, in the function that asked for more stack. */
static BcGoTurn resume_goroutine(const BcUnwinder *unwinder, const struct bc_go_thread *thread,
                                 BcRegisters *registers)
{
    const BcArch *arch = unwinder->arch;
    const uint64_t g = thread->goroutine.g;
    uint64_t lr;
    if (!unwinder->read_word(unwinder->data, g + BC_GO_G_PC, &registers->pc) ||
        !unwinder->read_word(unwinder->data, g + BC_GO_G_LR - thread->shrinkage, &lr))
        return BC_GO_LOST;
    registers->pc_is_exact = false;
    registers->known = 1U << arch->sp;
    if (arch->has_link_register)
        bc_registers_set(registers, arch->return_address, lr);
    return BC_GO_ARRIVED;
}

static BcGoTurn leave_own_stack(const BcGoWalk *walk, const BcUnwinder *unwinder, enum bc_turn turn,
                                uint64_t sp, BcRegisters *registers)
{
    struct bc_go_thread thread;
    if (!bc_go_find_thread(unwinder->read_word, unwinder->data, walk->g, sp, &thread))
        return BC_GO_LOST;
    if (bc_go_stack_holds(&thread.goroutine, sp))
        return BC_GO_STEP;
    if (turn == BC_TURN_MORE_STACK && !thread.goroutine.g)
        return BC_GO_ROOT;
    if (!bc_go_has_switched(&thread, sp))
        return BC_GO_LOST;
    bc_registers_set(registers, unwinder->arch->sp, thread.goroutine.saved_sp);
    return turn == BC_TURN_MORE_STACK ? resume_goroutine(unwinder, &thread, registers) : BC_GO_STEP;
}

BcGoTurn bc_go_turn(BcGoWalk *walk, const BcUnwinder *unwinder, const BcRule *rule,
                    BcRegisters *registers)
{
    uint64_t sp = 0;
    bc_registers_get(registers, unwinder->arch->sp, &sp);
    bc_registers_get(registers, unwinder->arch->go_g, &walk->g);
    switch ((enum bc_turn)rule->turn) {
    case BC_TURN_SCHEDULER:
        walk->is_scheduling = true;
        return BC_GO_STEP;
    case BC_TURN_C_CALL:
        return leave_c_call(unwinder, sp, registers);
    case BC_TURN_WIDE_C_CALL:
        return leave_c_call(unwinder, sp + BC_GO_WIDE_C_CALL_OFFSET, registers);
    case BC_TURN_MORE_STACK:
        if (walk->is_scheduling)
            return BC_GO_ROOT;
        return leave_own_stack(walk, unwinder, rule->turn, sp, registers);
    case BC_TURN_SYSTEM_STACK:
        return leave_own_stack(walk, unwinder, rule->turn, sp, registers);
    default:
        return BC_GO_STEP;
    }
}

bool bc_go_resume_interrupted(const BcUnwinder *unwinder, BcRegisters *registers)
{
    const BcArch *arch = unwinder->arch;
    registers->pc_is_exact = true;
    if (!arch->has_link_register)
        return true;
    uint64_t lr;
    if (!unwinder->read_word(unwinder->data, registers->values[arch->sp], &lr))
        return false;
    bc_registers_set(registers, arch->return_address, lr);
    registers->values[arch->sp] += BC_GO_INTERRUPTION_BYTES;
    return true;
}
