#include "target/subject/sleeper.h"

#include "target/subject/procfs.h"
#include "target/unwind/arch.h"

#include <stdlib.h>

/* The file holds "running", or the call's number (-1 outside a call), its arguments, sp and pc. */
bool bc_sleeper_read_call(uint32_t pid, uint32_t tid, BcSystemCall *call)
{
    g_autofree char *line = bc_procfs_read(NULL, "/proc/%u/task/%u/syscall", pid, tid);
    g_auto(GStrv) words = g_strsplit(line ?: "", " ", -1);
    const unsigned count = g_strv_length(words);
    if (count < 3)
        return false;
    *call = (BcSystemCall){
        .number = strtol(words[0], NULL, 10),
        .sp = strtoull(words[count - 2], NULL, 16),
        .pc = strtoull(words[count - 1], NULL, 16),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(call->args) && i + 3 < count; i++)
        call->args[i] = strtoull(words[i + 1], NULL, 16);
    return call->pc != 0;
}

bool bc_sleeper_read_registers(uint32_t pid, uint32_t tid, BcRegisters *registers)
{
    BcSystemCall call;
    if (!bc_sleeper_read_call(pid, tid, &call))
        return false;
    *registers = (BcRegisters){.pc = call.pc, .pc_is_exact = true};
    bc_registers_set(registers, bc_arch_native()->sp, call.sp);
    return true;
}
