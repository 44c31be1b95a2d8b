#include "common/analysis/keys.h"

const char *bc_key_of_state(BcState state)
{
    static const char *const keys[BC_N_STATES] = {
        "unknown", "absent", "running", "runnable", "sleeping", "uninterruptible", "throttled",
    };
    return keys[state];
}

const char *bc_key_of_module_kind(BcModuleKind kind)
{
    static const char *const keys[BC_N_MODULE_KINDS] = {
        "unknown", "program", "library", "kernel", "generated", "interpreted",
    };
    return keys[kind];
}

const char *bc_key_of_waker_kind(BcWakerKind kind)
{
    static const char *const keys[BC_N_WAKER_KINDS] = {
        NULL, "thread", "timer", "irq", "softirq", "ipi",
    };
    return keys[kind];
}
