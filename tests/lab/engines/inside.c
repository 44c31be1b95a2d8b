/* From inside: each way to start a container gets the best that it allows, and `status` foretells
 * it. */
#include "tests/integration/cases/wait-list.h"
#include "tests/lab/engines/engines.h"

#define BPF_CAPS "--cap-add PERFMON --cap-add BPF"
#define UNCONFINED "--security-opt seccomp=unconfined"

typedef struct {
    const char *row; /* see `inside` in engines.sh */
    int64_t paranoid;
    const char *backend;
    const char *sched_source;
    bool has_kernel_frames;
    bool has_wakers;

    /* A check that fails, and a pattern for its fix. */
    const char *lack;
    const char *fix;
} Cell;

static const Cell cells[] = {
    {"docker_privileged", 4, "bpf", "bpf", true, true},
    {"docker_privileged", 2, "bpf", "bpf", true, true},
    {"docker_default", 2, "user", "user", false, false, "kernel_frames", "^--cap-add PERFMON$"},
    {"docker_default", 4, "user", "user", false, false, "wakers", "^" BPF_CAPS "$"},
    {"docker_perfmon", 2, "perf", "perf", true, false, "wakers", "^--cap-add BPF$"},
    {"docker_perfmon", 4, "user", "user", false, false, "wakers", "^--cap-add BPF$"},
    {"docker_bpf", 2, "bpf", "bpf", true, true, "kernel_names", "^--cap-add SYSLOG$"},
    {"docker_bpf", 4, "user", "bpf", false, true, "kernel_frames", "^--cap-add SYS_ADMIN$"},
    {"docker_admin", 2, "bpf", "bpf", true, true, "kernel_names", "^--cap-add SYSLOG$"},
    {"docker_admin", 4, "bpf", "bpf", true, true, "kernel_names", "^--cap-add SYSLOG$"},
    {"podman_default", 2, "user", "user", false, false, "wakers", "^" BPF_CAPS "$"},
    {"podman_default", 4, "user", "user", false, false, "wakers", "^" BPF_CAPS "$"},
    {"podman_bpf", 2, "user", "bpf", false, true, "kernel_frames", "^" UNCONFINED "$"},
    {"podman_bpf", 4, "user", "bpf", false, true, "kernel_frames", "SYS_ADMIN " UNCONFINED "$"},
    {"podman_admin", 2, "user", "bpf", false, true, "kernel_frames", "^" UNCONFINED "$"},
    {"podman_admin", 4, "user", "bpf", false, true, "kernel_frames", "^" UNCONFINED "$"},
    {"lxc_default", 2, "perf", "perf", false, false, "wakers", "the host.*--container NAME"},
    {"lxc_default", 4, "user", "user", false, false, "switches", "the host.*--container NAME"},
};

static bool has_waker(void)
{
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    g_autoptr(GPtrArray) waits = bc_wait_list_find(list, "tour", NULL);
    for (unsigned i = 0; i < waits->len; i++) {
        const BcListedWait *wait = waits->pdata[i];
        if (wait->waker && g_str_equal(bc_string(wait->waker, "name"), "ringer"))
            return true;
    }
    return false;
}

static bool has_user_stacks(void)
{
    return bc_samples_matching("r", "tour;_start;*;main;in_leaf;caller*") > 0;
}

static bool has_kernel_frames(void)
{
    return bc_samples_matching("r", "*_[k]") > 0;
}

static bool has_kernel_names(void)
{
    g_autoptr(BcProcess) stacks =
        bc_process_run(0, "sh -c 'bpfcollect export --type folded r.bpfrep; "
                          "bpfcollect export --type folded --weight wait r.bpfrep'");
    return bc_text_matches(stacks->out, ";vfs_read_\\[k\\]");
}

static void status_predicts_a_usable_report(const void *data)
{
    const Cell *cell = data;
    g_autoptr(JsonObject) status = bc_visit_status("status");
    g_autoptr(JsonObject) stats = bc_visit_report("launch");
    g_assert_cmpstr(bc_string(status, "backend"), ==, cell->backend);
    g_assert_cmpstr(bc_string(stats, "backend"), ==, cell->backend);
    g_assert_cmpstr(bc_string(status, "sched_source"), ==, cell->sched_source);
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, cell->sched_source);

    bc_visit_assert_check(status, "own_processes", true, has_user_stacks());
    bc_visit_assert_check(status, "kernel_frames", cell->has_kernel_frames, has_kernel_frames());
    bc_visit_assert_check(status, "kernel_names", g_str_equal(cell->row, "docker_privileged"),
                          has_kernel_names());
    bc_visit_assert_check(status, "wakers", cell->has_wakers, has_waker());

    g_autoptr(BcProcess) paranoid = bc_visit_command_ended("paranoid", 0);
    g_assert_cmpint(bc_output_number(paranoid, 0), ==, cell->paranoid);
    if (!cell->lack)
        return;
    g_autoptr(GString) fix = g_string_new(bc_string(bc_visit_check(status, cell->lack), "fix"));
    bc_assert_matches(fix, cell->fix);
}

static void assert_fix_works(JsonObject *check)
{
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_MD5, bc_string(check, "fix"), -1);
    bc_run("cp -R fix-%s/. .", digest);
    g_autoptr(JsonObject) status = bc_visit_status("status");
    g_autoptr(JsonObject) stats = bc_visit_report("launch");
    g_test_message("%s: %s", bc_string(check, "name"), bc_string(check, "fix"));
    g_assert_true(bc_visit_says_yes(status, bc_string(check, "name")));

    g_assert_cmpstr(bc_string(stats, "backend"), ==, bc_string(status, "backend"));
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, bc_string(status, "sched_source"));
    g_assert_true(has_user_stacks());
    g_assert_cmpint(has_kernel_frames(), ==, bc_visit_says_yes(status, "kernel_frames"));
    g_assert_cmpint(has_kernel_names(), ==, bc_visit_says_yes(status, "kernel_names"));
    g_assert_cmpint(has_waker(), ==, bc_visit_says_yes(status, "wakers"));
}

static void each_option_that_status_names_gives_what_it_lacked(const void *unused)
{
    g_autoptr(JsonObject) status = bc_visit_status("status");
    JsonArray *checks = json_object_get_array_member(status, "checks");
    unsigned applied = 0;
    for (unsigned i = 0; i < json_array_get_length(checks); i++) {
        JsonObject *check = json_array_get_object_element(checks, i);
        if (g_strcmp0(bc_string(check, "fix_kind"), "engine_options") != 0)
            continue;
        assert_fix_works(check);
        applied++;
    }
    g_assert_cmpuint(applied, >, 0);
}

static void the_host_gets_what_a_user_namespace_lacks(const void *unused)
{
    g_autoptr(JsonObject) stats = bc_visit_report("from_host");
    g_assert_true(has_user_stacks());
    g_assert_true(has_kernel_names());
    g_assert_true(has_waker());
}

void bc_add_inside_cases(void)
{
    for (const Cell *cell = cells; cell < cells + G_N_ELEMENTS(cells); cell++) {
        g_autofree char *scene = g_strdup_printf("inside %s %d", cell->row, (int)cell->paranoid);
        BC_ADD_SCENE(BC_ALWAYS, status_predicts_a_usable_report, cell, "%s", scene);
        if (g_str_has_prefix(cell->row, "lxc"))
            BC_ADD_SCENE(BC_ALWAYS, the_host_gets_what_a_user_namespace_lacks, NULL, "%s", scene);
        else if (cell->lack)
            BC_ADD_SCENE(BC_ALWAYS, each_option_that_status_names_gives_what_it_lacked, NULL, "%s",
                         scene);
    }
}
