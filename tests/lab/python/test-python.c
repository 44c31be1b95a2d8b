/* Debian's Pythons in one guest: in Docker's containers where it has engines, and else installed.
 *
 *     test-python GUEST [GLib's options]
 */
#include "tests/integration/cases/wait-list.h"
#include "tests/lab/python/app-answer.h"
#include "tests/lab/visit/visit.h"

#define GIL ";\\[waiting for the GIL\\]"

static const char *const backends[] = {"bpf", "perf", "user"};

static char *pack(const char *folder)
{
    bc_app_pack(folder);
    return g_strconcat("--root python3.11 --root python3.13",
                       bc_guest->is_arm64 ? " --root python3.9" : "", NULL);
}

/* `teller` names the command whose output is the program's. */
static JsonObject *read_right_answer(const char *backend, const char *teller)
{
    JsonObject *stats = bc_visit_report("app");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, backend);
    g_autoptr(BcProcess) told = bc_visit_command_ended(teller, 0);
    bc_app_assert_answer(stats, told->out);
    return stats;
}

static void shares_and_order_are_right(const void *backend)
{
    json_object_unref(read_right_answer(backend, "app"));
}

static void assert_woken_by(const BcWaitList *list, const char *waiter, const char *holder)
{
    g_autoptr(GPtrArray) waits = bc_wait_list_find(list, waiter, ";spin \\(burn\\.py.*" GIL);
    g_assert_cmpuint(waits->len, >=, 10);
    /* The main thread holds it too, on its way from starting them to joining them. */
    unsigned by_main = 0;
    for (unsigned i = 0; i < waits->len; i++) {
        const BcListedWait *wait = waits->pdata[i];
        g_assert_nonnull(wait->waker);
        if (g_str_equal(bc_string(wait->waker, "name"), "python3"))
            by_main++;
        else
            g_assert_cmpstr(bc_string(wait->waker, "name"), ==, holder);
    }
    g_assert_cmpuint(by_main, <=, 2);
}

static void waits_for_the_gil_are_labelled(const void *backend)
{
    g_autoptr(JsonObject) stats = bc_visit_report("contend");
    g_autoptr(BcStacks) waits_us = bc_stacks_read("--weight wait");
    /* While they spin, they wait for nothing else. The main thread waits for them. */
    bc_stacks_assert(waits_us, "^left;.*;spin \\(", ";left \\(contend\\.py:\\d+\\);.*" GIL, 50000);
    bc_stacks_assert(waits_us, "^right;.*;spin \\(", ";right \\(contend\\.py:\\d+\\);.*" GIL,
                     50000);
    g_assert_cmpint(bc_stacks_weigh(waits_us, "^python3;.*;join \\(threading\\.py(?!.*" GIL ")"),
                    >=, 300000);
    if (!g_str_equal(backend, "bpf"))
        return;
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    assert_woken_by(list, "left", "right");
    assert_woken_by(list, "right", "left");
}

static void assert_host_has_another_python(void)
{
    g_autoptr(BcProcess) version = bc_visit_command_ended("host_version", 0);
    bc_assert_matches(version->out, "^Python 3\\.(9|13)\\.");
}

static void a_privileged_container_gets_all_at_paranoid_4(const void *unused)
{
    assert_host_has_another_python();
    g_autoptr(JsonObject) status = bc_visit_status("status");
    g_autoptr(JsonObject) stats = read_right_answer("bpf", "app");
    g_assert_cmpstr(bc_string(status, "backend"), ==, "bpf");
    g_assert_cmpstr(bc_string(status, "sched_source"), ==, bc_string(stats, "sched_source"));
    bc_visit_assert_check(status, "switches", true, bc_int(stats, "switches") > 0);
    bc_visit_assert_check(status, "kernel_frames", true,
                          bc_samples_matching("r", "*;spin (burn.py:*);*_[k]") > 0);

    g_autoptr(BcProcess) sysctls = bc_visit_command_ended("sysctls", 0);
    bc_assert_matches(sysctls->out, "perf_event_paranoid:4$");
}

typedef struct {
    const char *where;
    const char *backend;
    const char *event;
} Attachment;

static void attaching_returns_on_time_with_python_stacks(const void *data)
{
    const Attachment *how = data;
    assert_host_has_another_python();
    g_autoptr(JsonObject) stats = read_right_answer(how->backend, "told");
    g_assert_cmpint(bc_int(stats, "duration_ns"), ==, 8000 * BC_MS);
    JsonObject *python = bc_stats_thread(stats, "python3");
    g_assert_cmpint(bc_int(python, "ns_pid"), ==, 1);
    g_assert_cmpstr(bc_string(python, "container"), ==,
                    g_str_equal(how->where, "host") ? "busy" : NULL);

    g_autoptr(BcProcess) state = bc_visit_command_ended("state", 0);
    bc_assert_matches(state->out, "^running$");
    g_autoptr(BcProcess) run = bc_visit_command("app");
    if (g_str_equal(how->event, "cycles"))
        g_assert_false(bc_text_matches(run->err, "clock"));
}

static void add_container_cases(void)
{
    static const Attachment attachments[] = {
        {"host", "bpf", "clock"},    {"inside", "bpf", "clock"},   {"host", "perf", "clock"},
        {"inside", "perf", "clock"}, {"host", "user", "clock"},    {"inside", "user", "clock"},
        {"host", "perf", "cycles"},  {"inside", "perf", "cycles"},
    };
    if (bc_guest->has_bpf)
        BC_ADD_SCENE(BC_ALWAYS, a_privileged_container_gets_all_at_paranoid_4, NULL, "privileged");
    /* QEMU emulates a PMU on ARM64 only, so that guest has the cases of cycles, and no others. */
    for (const Attachment *how = attachments; how < attachments + G_N_ELEMENTS(attachments); how++)
        if (g_str_equal(how->event, "cycles") == bc_guest->is_arm64)
            BC_ADD_SCENE(BC_ALWAYS, attaching_returns_on_time_with_python_stacks, how,
                         "attach_to_python %s %s %s", how->where, how->backend, how->event);
}

static void add_installed_cases(const char *version, const char *backend)
{
    BC_ADD_SCENE(BC_ALWAYS, shares_and_order_are_right, backend, "installed %s %s", version,
                 backend);
    BC_ADD_SCENE(BC_ALWAYS, waits_for_the_gil_are_labelled, backend, "installed %s %s", version,
                 backend);
}

int main(int argc, char **argv)
{
    static const char *const versions[] = {"3.9", "3.11", "3.13"};
    bc_visit_init(&argc, &argv, true);
    bc_visit_extend("python/scenes.sh", pack);
    if (bc_guest->has_engines) {
        add_container_cases();
    } else if (bc_guest->is_jetson) {
        for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
            for (size_t j = 0; j < G_N_ELEMENTS(backends); j++)
                add_installed_cases(versions[i], backends[j]);
    } else {
        /* Another kernel's verifier is all that such a guest adds. */
        add_installed_cases("3.13", "bpf");
    }
    return g_test_run();
}
