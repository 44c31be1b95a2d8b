#include "target/space/trampolines.h"

#include "target/subject/memory.h"
#include "target/unwind/arch.h"

#include <string.h>

/* sub $8,%rsp; call *%rcx; add $8,%rsp; ret. An endbr64 may come first. */
#define TRAMPOLINE "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"

/* Python fills the memory with copies before it makes it executable. */
bool bc_trampolines_fill(uint32_t pid, const BcProcMapping *mapping)
{
    char code[16];
    return bc_arch_native() == &bc_arch_x86_64 &&
           bc_memory_read(pid, mapping->start, code, sizeof code) == sizeof code &&
           memmem(code, sizeof code, TRAMPOLINE, strlen(TRAMPOLINE));
}

/* In the rare sample inside one, we cannot tell how far it has got. */
BcRule bc_trampolines_rule(bool pc_is_exact)
{
    const BcArch *arch = &bc_arch_x86_64;
    return (BcRule){
        .kind = pc_is_exact ? BC_RULE_NONE : BC_RULE_CALL,
        .cfa = {.base = arch->sp, .offset = 16},
        .n_saved = 1,
        .saved = {{arch->return_address, BC_BASE_CFA, true, -8}},
    };
}
