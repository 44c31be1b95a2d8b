/* Each account at each setting gets the best that the kernel allows, and `status` foretells it. */
#include "tests/integration/cases/wait-list.h"
#include "tests/lab/visit/visit.h"

typedef struct {
    const char *scene; /* "paranoid", or one that restricts something more */
    const char *account;
    int paranoid;
    BcExtent extent; /* on x86-64; ARM64, which is slower to emulate, runs them only in full */
} Cell;

static const Cell cells[] = {
    {"paranoid", "root", 2, BC_FULL_ONLY},
    {"paranoid", "root", 3, BC_FULL_ONLY},
    {"paranoid", "root", 4, BC_ALWAYS},
    {"paranoid", "user", 2, BC_ALWAYS},
    {"paranoid", "user", 3, BC_FULL_ONLY},
    {"paranoid", "user", 4, BC_FULL_ONLY},
    {"kptr_restrict", "root", 3, BC_FULL_ONLY},
    {"yama", "user", 2, BC_FULL_ONLY},
    {"yama", "user", 3, BC_ALWAYS},
};

static bool is_root(const Cell *cell)
{
    return g_str_equal(cell->account, "root");
}

/* Debian's kernels, and so all the guests', deny users every perf event above paranoid 2. */
static bool has_perf(const Cell *cell)
{
    return is_root(cell) || cell->paranoid <= 2;
}

static const char *best_backend(const Cell *cell)
{
    if (is_root(cell) && bc_guest->has_bpf)
        return "bpf";
    return has_perf(cell) ? "perf" : "user";
}

/* Before Linux 5.16 the default limit is 64 KiB, too little for a user's perf rings. */
static bool is_short_of_locked_memory(const Cell *cell)
{
    return !is_root(cell) && has_perf(cell) && g_str_equal(bc_guest->release, "5.10.");
}

static bool has_tour(void)
{
    return bc_samples_matching("r", "tour;_start;*;main;in_leaf;caller;frameless*") > 0;
}

static void check_waits(JsonObject *status, const Cell *cell)
{
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    g_autoptr(GPtrArray) waits = bc_wait_list_find(list, "tour", NULL);
    unsigned with_stack = 0, with_waker = 0;
    for (unsigned i = 0; i < waits->len; i++) {
        const BcListedWait *wait = waits->pdata[i];
        with_stack += bc_matches(wait->stack, "^" BC_TO_MAIN "await_bell;");
        with_waker += wait->waker && g_str_equal(bc_string(wait->waker, "name"), "ringer");
    }
    const bool is_traced = !g_str_equal(bc_string(list->stats, "sched_source"), "user") &&
                           bc_int(bc_stats_thread(list->stats, "ringer"), "voluntary_switches") > 1;
    bc_visit_assert_check(status, "switches", has_perf(cell), is_traced);
    /* `user` reads them from outside, while a user's perf events see nothing at a switch. */
    bc_visit_assert_check(status, "wait_stacks", is_root(cell) || !has_perf(cell), with_stack > 0);
    bc_visit_assert_check(status, "wakers", is_root(cell), with_waker > 0);
}

static void check_launch(JsonObject *status, const Cell *cell)
{
    g_autoptr(JsonObject) stats = bc_visit_report("launch");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, best_backend(cell));
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, best_backend(cell));
    g_assert_cmpstr(bc_string(status, "backend"), ==, best_backend(cell));
    g_assert_cmpstr(bc_string(status, "sched_source"), ==, best_backend(cell));

    bc_visit_assert_check(status, "own_processes", true, has_tour());
    bc_visit_assert_check(status, "kernel_frames", is_root(cell),
                          bc_samples_matching("r", "*_[k]") > 0);
    bc_visit_assert_check(status, "kernel_names",
                          is_root(cell) && !g_str_equal(cell->scene, "kptr_restrict"),
                          bc_samples_matching("r", "*;vfs_read_[k];*") > 0);
    check_waits(status, cell);
    bc_visit_assert_check(status, "locked_memory", !is_short_of_locked_memory(cell),
                          bc_visit_says_yes(stats, "locked_memory"));
    /* QEMU has none, and no report holds any. */
    bc_visit_assert_check(status, "branch_records", false, false);

    JsonArray *kept = json_object_get_array_member(stats, "checks");
    for (unsigned i = 0; i < json_array_get_length(kept); i++) {
        const char *name = bc_string(json_array_get_object_element(kept, i), "name");
        bc_visit_assert_check(status, name, bc_visit_says_yes(status, name),
                              bc_visit_says_yes(stats, name));
    }
}

/* Returns the stats, or NULL where the recording was refused with a fix and left no report. */
static JsonObject *read_unless_refused(const char *name)
{
    g_autoptr(BcProcess) run = bc_visit_command(name);
    if (run->status != 125)
        return bc_visit_report(name);
    bc_assert_matches(run->err, "sudo bpfcollect profile");
    g_autofree char *file = g_strconcat(name, ".bpfrep", NULL);
    g_assert_false(bc_file_exists(file));
    return NULL;
}

static void check_attach(JsonObject *status, const Cell *cell)
{
    const bool is_allowed = has_perf(cell) || !g_str_equal(cell->scene, "yama");
    g_autoptr(JsonObject) stats = read_unless_refused("attach");
    bc_visit_assert_check(status, "running_processes", is_allowed, stats && has_tour());
    bc_visit_assert_check(status, "hardware_events", has_perf(cell) && bc_guest->is_arm64,
                          stats && bc_visit_says_yes(stats, "hardware_events"));
    if (stats) {
        g_assert_cmpstr(bc_string(stats, "backend"), ==, best_backend(cell));
    } else {
        g_autoptr(BcProcess) run = bc_visit_command("attach");
        bc_assert_matches(run->err, "ptrace_scope");
    }
}

static void status_predicts_the_reports(const void *cell)
{
    g_autoptr(JsonObject) status = bc_visit_status("status");
    check_launch(status, cell);
    check_attach(status, cell);

    g_autoptr(JsonObject) everything = read_unless_refused("everything");
    bc_visit_assert_check(status, "system_wide", is_root(cell), everything && has_tour());
    g_assert_cmpint(json_object_get_boolean_member(status, "system_wide"), ==, is_root(cell));
    bc_process_free(bc_visit_command_ended("sysctls", 0));
}

static bool is_missing_hardware(const char *name)
{
    return g_str_equal(name, "branch_records") ||
           (g_str_equal(name, "hardware_events") && !bc_guest->is_arm64);
}

static void each_fix_turns_its_check_to_yes(const void *unused)
{
    g_autoptr(JsonObject) status = bc_visit_status("status");
    JsonArray *checks = json_object_get_array_member(status, "checks");
    unsigned applied = 0;
    for (unsigned i = 0; i < json_array_get_length(checks); i++) {
        JsonObject *check = json_array_get_object_element(checks, i);
        const char *name = bc_string(check, "name");
        const bool is_command = g_strcmp0(bc_string(check, "fix_kind"), "rerun") == 0;
        if (bc_visit_says_yes(status, name) || (!is_command && is_missing_hardware(name)))
            continue;
        if (!is_command)
            g_error("%s has no command for its fix", name);

        const char *fix = bc_string(check, "fix");
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, fix, -1);
        g_autofree char *kept = g_strconcat("fix-", digest, NULL);
        g_autoptr(JsonObject) fixed = bc_visit_status(kept);
        if (!bc_visit_says_yes(fixed, name))
            g_error("%s is still no after `%s`", name, fix);
        applied++;
    }
    g_assert_cmpuint(applied, >, 0);
}

void bc_add_permission_cases(void)
{
    for (const Cell *cell = cells; cell < cells + G_N_ELEMENTS(cells); cell++) {
        const BcExtent extent = bc_guest->is_arm64 ? BC_FULL_ONLY : cell->extent;
        g_autofree char *scene =
            g_strdup_printf("%s %d %s", cell->scene, cell->paranoid, cell->account);
        BC_ADD_SCENE(extent, status_predicts_the_reports, cell, "%s", scene);
        if (!is_root(cell) || g_str_equal(cell->scene, "kptr_restrict"))
            BC_ADD_SCENE(extent, each_fix_turns_its_check_to_yes, NULL, "%s", scene);
    }
}
