/* The guest is the kernel that it claims to be, and `bpf` gives its whole result there. */
#include "tests/integration/cases/wait-list.h"
#include "tests/lab/visit/visit.h"

static void it_has_and_lacks_what_it_should(const void *unused)
{
    g_autoptr(BcProcess) facts = bc_visit_command_ended("facts", 0);
    g_assert_true(g_str_has_prefix(facts->out->str, bc_guest->release));
    g_assert_cmpint(bc_text_matches(facts->out, "^has bpf\\(\\)$"), ==, bc_guest->has_bpf);
    g_assert_cmpint(bc_text_matches(facts->out, "^/sys/kernel/btf"), ==, !bc_guest->is_jetson);
    g_assert_cmpint(bc_text_matches(facts->out, "/kprobe$"), ==, !bc_guest->is_jetson);
    g_assert_cmpint(bc_text_matches(facts->out, " register_kprobe$"), ==, !bc_guest->is_jetson);
    g_assert_cmpint(bc_text_matches(facts->out, "/armv8_pmuv3"), ==, bc_guest->is_arm64);
    g_assert_cmpint(bc_text_matches(facts->out, "^Features.* paca"), ==, bc_guest->is_arm64);
    bc_assert_matches(facts->out, "/yama/ptrace_scope$");
    bc_assert_matches(facts->out, "/sched/sched_waking$");
    bc_assert_matches(facts->out, "^Seccomp:");
}

static void root_gets_samples_waits_wakers_and_kernel_frames(const void *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report("tour");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, backend);
    g_assert_cmpstr(bc_string(stats, "arch"), ==, bc_guest->is_arm64 ? "aarch64" : "x86_64");
    g_assert_cmpint(bc_samples_matching("r", "tour;_start;*;in_kernel;*;vfs_read_[k];*"), >, 100);

    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    g_autoptr(GPtrArray) waits = bc_wait_list_find(list, "tour", "await_bell.*pipe_read");
    g_assert_cmpuint(waits->len, ==, BC_TOUR_ROUNDS);
    for (unsigned i = 0; i < waits->len; i++) {
        const BcListedWait *wait = waits->pdata[i];
        g_assert_cmpint(wait->duration_ns, >, 30 * BC_MS);
        bc_assert_stack(wait->stack, "^" BC_TO_MAIN "await_bell" BC_BLOCKED);
        g_assert_nonnull(wait->waker);
        g_assert_cmpstr(bc_string(wait->waker, "name"), ==, "ringer");
        bc_assert_stack(wait->waker_stack, "start_thread;ring_bell;.*pipe_write");
    }
}

void bc_add_kernel_cases(void)
{
    BC_ADD_SCENE(BC_ALWAYS, it_has_and_lacks_what_it_should, NULL, "facts");
    if (bc_guest->has_bpf)
        BC_ADD_SCENE(BC_ALWAYS, root_gets_samples_waits_wakers_and_kernel_frames, "bpf",
                     "tour_on bpf");
    BC_ADD_SCENE(BC_ALWAYS, root_gets_samples_waits_wakers_and_kernel_frames, "perf",
                 "tour_on perf");
}
