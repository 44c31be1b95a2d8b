#include "target/sources/user/machine.h"

#include "target/unwind/arch.h"

#include <elf.h>
#include <glib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Words of the kernel's register set. */
#if defined(__x86_64__)
enum {
    RESULT = 10,
    NUMBER = 15,
    PC = 16,
    SP = 19,
    N_WORDS = 27,
    PC_OF_32_BIT = 12,
    CALL_BYTES = 2,
};
static const uint8_t argument_words[] = {14, 13, 12, 7, 9, 8};
static const uint8_t call_instruction[] = {0x0f, 0x05};
#else
enum {
    RESULT = 0,
    NUMBER = 8,
    PC = 32,
    SP = 31,
    N_WORDS = 34,
    PC_OF_32_BIT = 15,
    CALL_BYTES = 4,
};
static const uint8_t argument_words[] = {0, 1, 2, 3, 4, 5};
static const uint8_t call_instruction[] = {0x01, 0x00, 0x00, 0xd4};
#endif

bool bc_machine_read(BcMachine *self, uint32_t tid)
{
    *self = (BcMachine){.tid = tid};
    struct iovec set = {self->words, N_WORDS * sizeof *self->words};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &set) != 0)
        return false;
    self->is_32_bit = set.iov_len < N_WORDS * sizeof *self->words;
    return true;
}

static void write_back(BcMachine *self)
{
    ptrace(PTRACE_SETREGSET, self->tid, NT_PRSTATUS,
           &(struct iovec){self->words, N_WORDS * sizeof *self->words});
}

uint64_t bc_machine_pc(const BcMachine *self)
{
    uint32_t short_pc;
    memcpy(&short_pc, (const char *)self->words + PC_OF_32_BIT * sizeof short_pc, sizeof short_pc);
    return self->is_32_bit ? short_pc : self->words[PC];
}

uint64_t bc_machine_sp(const BcMachine *self)
{
    return self->words[SP];
}

BcRegisters bc_machine_registers(const BcMachine *self)
{
    if (self->is_32_bit)
        return (BcRegisters){.pc = bc_machine_pc(self), .pc_is_exact = true};
    return bc_arch_registers_from_pt(bc_arch_native(), self->words);
}

static bool is_call_at(const BcMachine *self, uint64_t address)
{
    const long word = ptrace(PTRACE_PEEKTEXT, self->tid, address, 0);
    return memcmp(&word, call_instruction, CALL_BYTES) == 0;
}

#if defined(__x86_64__)

bool bc_machine_is_at_call(const BcMachine *self)
{
    return !self->is_32_bit && (int64_t)self->words[NUMBER] >= 0;
}

static bool recover_call(const BcMachine *self, BcSystemCall *call)
{
    return call->number >= 0;
}

#else

bool bc_machine_is_at_call(const BcMachine *self)
{
    return !self->is_32_bit &&
           (is_call_at(self, self->words[PC] - CALL_BYTES) || is_call_at(self, self->words[PC]));
}

/* The kernel has a copy of the first argument, which only /proc shows, and only while the thread
 * has a call's number. That is cleared before a signal's stop. Where a kernel keeps the copy in
 * step with a tracer's changes, setting the number again overwrites it with the result. */
static bool recover_call(const BcMachine *self, BcSystemCall *call)
{
    int old_number;
    int number = (int)call->number;
    struct iovec old = {&old_number, sizeof old_number};
    if (number < 0 || ptrace(PTRACE_GETREGSET, self->tid, NT_ARM_SYSTEM_CALL, &old) != 0)
        return false;
    if (old_number != number)
        ptrace(PTRACE_SETREGSET, self->tid, NT_ARM_SYSTEM_CALL,
               &(struct iovec){&number, sizeof number});
    BcSystemCall shown;
    if (bc_sleeper_read_call(self->tid, self->tid, &shown) && shown.number == number)
        call->args[0] = shown.args[0];
    if (old_number != number)
        ptrace(PTRACE_SETREGSET, self->tid, NT_ARM_SYSTEM_CALL, &old);
    return true;
}

#endif

bool bc_machine_is_at_sleep(const BcMachine *self)
{
    const long number = (long)self->words[NUMBER];
    return (number == SYS_nanosleep || number == SYS_clock_nanosleep) &&
           bc_machine_is_at_call(self);
}

long bc_machine_result(const BcMachine *self)
{
    return (long)self->words[RESULT];
}

bool bc_machine_get_ended_call(const BcMachine *self, BcSystemCall *call)
{
    if (self->is_32_bit || !is_call_at(self, self->words[PC] - CALL_BYTES))
        return false;
    *call = (BcSystemCall){(long)self->words[NUMBER], .sp = self->words[SP], .pc = self->words[PC]};
    for (size_t i = 0; i < G_N_ELEMENTS(call->args); i++)
        call->args[i] = self->words[argument_words[i]];
    return recover_call(self, call);
}

bool bc_machine_has_lost_argument(const BcMachine *self, const BcSystemCall *call)
{
    return argument_words[0] == RESULT && call->args[0] == self->words[RESULT];
}

void bc_machine_rewind(BcMachine *self, const BcSystemCall *call)
{
    self->words[PC] -= CALL_BYTES;
    self->words[RESULT] = argument_words[0] == RESULT ? call->args[0] : (uint64_t)call->number;
    write_back(self);
}

void bc_machine_skip(BcMachine *self, long result)
{
    self->words[PC] += CALL_BYTES;
    self->words[RESULT] = result;
    write_back(self);
}
