#include "target/sources/perf/scene.h"

#define LONG_WAIT_NS BC_NS_PER_MS

/* On each CPU one stack in this time, with a reserve. */
#define BUDGET_INTERVAL_NS (5 * BC_NS_PER_MS)
#define BUDGET_RESERVE 200

static enum bc_walk walk_for(const BcPerfScene *self, BcPerfTask *task, const BcPerfStack *stack)
{
    const uint64_t pc = stack->registers.pc;
    if (!stack->n_kernel || (pc >= task->entry_start && pc < task->entry_end))
        task->entry_end = 0;
    if (!stack->has_registers || task->entry_end)
        return BC_WALK_NO_USER;
    if (self->options->backtrace == BC_BACKTRACE_NONE)
        return BC_WALK_LEAF_ONLY;
    if (self->options->backtrace == BC_BACKTRACE_FRAME_POINTERS)
        return BC_WALK_FRAME_POINTERS;
    return stack->is_32_bit ? BC_WALK_NO_RULE : BC_WALK_HANDED_OVER;
}

BcPerfLetter *bc_perf_scene_add_stack(BcPerfScene *self, const BcPerfCpu *cpu, BcPerfTask *task,
                                      int64_t time_ns, enum bc_stack_purpose purpose,
                                      BcPerfStack *stack)
{
    BcPerfLetter *letter =
        bc_perf_outbox_add(self->outbox, cpu->number, BC_EVENT_STACK, time_ns, task->tid);
    letter->event.stack = (BcStackEvent){.purpose = purpose, .walk = walk_for(self, task, stack)};
    letter->payload = stack;
    if (purpose != BC_STACK_OF_BLOCKING)
        bc_perf_python_match_add_stack(&task->python, self->outbox,
                                       bc_perf_outbox_ticket(self->outbox, cpu->number));
    return letter;
}

bool bc_perf_scene_affords_stack(int64_t *budget_ns, int64_t left_ns, int64_t now_ns)
{
    if (now_ns - left_ns >= LONG_WAIT_NS)
        return true;
    if (*budget_ns > now_ns + BUDGET_RESERVE * BUDGET_INTERVAL_NS)
        return false;
    *budget_ns = MAX(*budget_ns, now_ns) + BUDGET_INTERVAL_NS;
    return true;
}
