/* `status` predicts what `profile` then does, under each restriction that needs no sysctl changed.
 */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "
#define DEFAULT_CONTAINER "confine perf_event_open=EPERM bpf=EPERM -- "

typedef struct {
    const char *name;
    const char *prefix;  /* of each command */
    const char *backend; /* or NULL, where this machine's paranoid level decides */
    const char *sched_source;
    const char *cause; /* of having no kernel frames, or NULL where there are some */
} Restriction;

static const Restriction restrictions[] = {
    {"root", "", "bpf", "bpf"},
    {"a-user", NOBODY, NULL, NULL, "paranoid"},
    {"a-user-namespace", "unshare --map-root-user ", NULL, NULL, "user_namespace"},
    {"no-bpf", "confine bpf=ENOSYS -- ", "perf", "perf"},
    {"no-perf-events", "confine perf_event_open=ENOSYS -- ", "user", "bpf", "seccomp"},
    {"neither", DEFAULT_CONTAINER, "user", "user", "seccomp"},
    {"no-syslog", "setpriv --bounding-set -syslog ", "bpf", "bpf"},
    {"little-locked-memory", "prlimit --memlock=65536 " NOBODY, NULL, NULL, "paranoid"},
};

/* The build may be in a folder that `nobody` cannot enter. */
static void install_programs(void)
{
    g_autofree char *collector = g_find_program_in_path("bpfcollect");
    g_autofree char *actor = g_find_program_in_path("actor");
    bc_run("install '%s' '%s' .", collector, actor);
    bc_run("chmod 777 .");
}

static JsonObject *parse(const BcProcess *process)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) root = json_from_string(process->out->str, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(process->err->str, ==, "");
    return json_node_dup_object(root);
}

static JsonObject *read_status(const char *prefix)
{
    g_autoptr(BcProcess) run = bc_process_run(0, "%s./bpfcollect status --format json", prefix);
    return parse(run);
}

static JsonObject *check_named(JsonObject *root, const char *name)
{
    JsonArray *checks = json_object_get_array_member(root, "checks");
    for (unsigned i = 0; i < json_array_get_length(checks); i++)
        if (g_str_equal(bc_string(json_array_get_object_element(checks, i), "name"), name))
            return json_array_get_object_element(checks, i);
    g_error("there is no check %s", name);
}

static bool is_ok(JsonObject *root, const char *name)
{
    return json_object_get_boolean_member(check_named(root, name), "ok");
}

static bool skips_unless_users_are_limited(void)
{
    const bool are_limited = bc_file_await_number("/proc/sys/kernel/perf_event_paranoid") >= 2;
    if (!are_limited)
        g_test_skip("perf_event_paranoid is below 2 here");
    return !are_limited;
}

static void assert_same_checks(JsonObject *status, JsonObject *stats)
{
    JsonArray *kept = json_object_get_array_member(stats, "checks");
    g_assert_cmpuint(json_array_get_length(kept), ==, 7);
    for (unsigned i = 0; i < json_array_get_length(kept); i++) {
        JsonObject *check = json_array_get_object_element(kept, i);
        const char *name = bc_string(check, "name");
        g_assert_cmpstr(bc_string(check, "detail"), ==,
                        bc_string(check_named(status, name), "detail"));
        g_assert_cmpint(is_ok(stats, name), ==, is_ok(status, name));
    }
}

/* The checks against the report's events, and not only against what it says of itself. */
static void assert_contents(JsonObject *status)
{
    g_assert_cmpint(bc_samples_matching("r", "*;main;*"), >, 0);
    g_autoptr(BcProcess) waits =
        bc_process_run(0, "bpfcollect stats -r waits --format json r.bpfrep");
    g_assert_cmpint(bc_text_matches(waits->out, "\"waker\": \\{"), ==, is_ok(status, "wakers"));
    if (is_ok(status, "wait_stacks"))
        bc_assert_matches(waits->out, "nanosleep");

    g_autoptr(BcProcess) folded = bc_process_run(0, "bpfcollect export r.bpfrep");
    const bool has_frames = is_ok(status, "kernel_frames");
    g_assert_cmpint(bc_text_matches(folded->out, "_\\[k\\]"), ==, has_frames);
    g_assert_cmpint(bc_text_matches(folded->out, "vfs_read_\\[k\\]"), ==,
                    has_frames && is_ok(status, "kernel_names"));
    g_assert_false(bc_text_matches(folded->out, "ffff[0-9a-f]{12}"));
}

static void status_predicts_profile(const void *data)
{
    const Restriction *restriction = data;
    if (!restriction->backend && skips_unless_users_are_limited())
        return;
    install_programs();
    g_autoptr(JsonObject) status = read_status(restriction->prefix);
    g_assert_true(is_ok(status, "own_processes"));
    if (restriction->backend) {
        g_assert_cmpstr(bc_string(status, "backend"), ==, restriction->backend);
        g_assert_cmpstr(bc_string(status, "sched_source"), ==, restriction->sched_source);
    }
    g_assert_cmpstr(bc_string(check_named(status, "kernel_frames"), "cause"), ==,
                    restriction->cause);

    g_autoptr(BcProcess) run = bc_process_run(
        0,
        "%s./bpfcollect profile -o r --event cycles sh -c './actor spin=100 sleep=50 spin=10; "
        "dd if=/dev/zero of=/dev/null bs=1M count=2000 status=none'",
        restriction->prefix);
    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, bc_string(status, "backend"));
    g_assert_cmpstr(bc_string(stats, "sched_source"), ==, bc_string(status, "sched_source"));
    g_assert_cmpint(bc_text_matches(run->err, "back end"), ==,
                    !g_str_equal(bc_string(stats, "backend"), "bpf"));
    g_assert_cmpint(bc_text_matches(run->err, "not by cycles"), ==,
                    !is_ok(status, "hardware_events"));
    assert_same_checks(status, stats);
    assert_contents(status);
}

static void status_predicts_attaching(void)
{
    install_programs();
    g_autoptr(BcProcess) target = bc_process_start(NOBODY "./actor mark=pid spin-until=never");
    const int pid = bc_file_await_number("pid");
    g_autoptr(JsonObject) status = read_status(DEFAULT_CONTAINER NOBODY);
    bc_process_free(bc_process_run(is_ok(status, "running_processes") ? 0 : 125,
                                   DEFAULT_CONTAINER NOBODY "./bpfcollect profile -d 0.1 -p %d",
                                   pid));
}

static void a_foreign_proc_rules_out_attaching(void)
{
    install_programs();
    g_autoptr(JsonObject) status = read_status("unshare --pid --fork ");
    g_assert_true(is_ok(status, "own_processes"));
    g_assert_false(is_ok(status, "running_processes"));
    g_assert_false(is_ok(status, "system_wide"));
    g_autoptr(BcProcess) run = bc_process_run(125, "unshare --pid --fork bpfcollect profile -p 1");
    g_assert_nonnull(
        strstr(run->err->str, bc_string(check_named(status, "running_processes"), "detail")));
}

static void another_users_process_is_refused_with_the_cause(void)
{
    install_programs();
    g_autoptr(BcProcess) target = bc_process_start("./actor mark=pid sleep-until=never");
    const int pid = bc_file_await_number("pid");
    g_autoptr(BcProcess) run = bc_process_run(125, NOBODY "./bpfcollect profile -d 1 -p %d", pid);
    bc_assert_matches(run->err, "is another user's");
    bc_assert_matches(run->err, "sudo ./bpfcollect profile -d 1 -p [0-9]+$");
    g_assert_false(bc_file_exists("report1.bpfrep"));
}

static void with_no_back_end_the_command_never_starts(void)
{
    install_programs();
    const char *prefix = "confine perf_event_open=EPERM bpf=EPERM ptrace=EPERM -- ";
    g_autoptr(JsonObject) status = read_status(prefix);
    g_assert_true(json_object_get_null_member(status, "backend"));
    g_assert_false(is_ok(status, "own_processes"));
    g_assert_false(json_object_get_boolean_member(status, "system_wide"));
    g_autoptr(BcProcess) run = bc_process_run(125, "%s./bpfcollect profile touch started", prefix);
    bc_assert_matches(run->err, "seccomp filter denies ptrace");
    g_assert_false(bc_file_exists("started"));
}

static void a_named_back_end_does_not_fall_back(void)
{
    g_autoptr(BcProcess) run =
        bc_process_run(125, DEFAULT_CONTAINER "bpfcollect profile --backend perf touch started");
    bc_assert_matches(run->err, "with the perf back end: .*seccomp filter denies perf_event_open");
    g_assert_false(bc_file_exists("started"));
    g_assert_false(bc_file_exists("report1.bpfrep"));
}

static void a_printed_fix_turns_its_check_to_yes(void)
{
    if (skips_unless_users_are_limited())
        return;
    install_programs();
    g_autoptr(JsonObject) before = read_status(NOBODY);
    JsonObject *check = check_named(before, "wakers");
    g_assert_cmpstr(bc_string(check, "fix_kind"), ==, "rerun");
    g_assert_true(g_str_has_prefix(bc_string(check, "fix"), "sudo "));

    /* We are root already, and `nobody` may not use sudo. */
    g_autoptr(BcProcess) run = bc_process_run(0, "%s", bc_string(check, "fix") + strlen("sudo "));
    g_autoptr(JsonObject) after = parse(run);
    g_assert_true(is_ok(after, "wakers"));
}

static void file_capabilities_do_not_reach_the_command(void)
{
    install_programs();
    g_autofree char *setcap = g_find_program_in_path("setcap");
    if (!setcap) {
        g_test_skip("setcap is not installed");
        return;
    }
    bc_run("setcap cap_bpf,cap_perfmon,cap_syslog+ep bpfcollect");
    g_autoptr(BcProcess) status = bc_process_run(0, NOBODY "./bpfcollect status -e");
    if (!bc_text_matches(status->out, "Capabilities +PERFMON BPF SYSLOG$")) {
        g_test_skip("the folder's file system ignores file capabilities");
        return;
    }
    g_autoptr(BcProcess) run = bc_process_run(
        0, NOBODY "./bpfcollect profile grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status");
    bc_assert_matches(run->out, "\\A(Cap...:\t0+\n){3}\\z");
    g_autoptr(JsonObject) stats = bc_stats_read("report1");
    g_assert_true(is_ok(stats, "wakers"));
}

static void the_text_fits_80_columns_and_leaves_nothing(void)
{
    g_autoptr(BcProcess) run = bc_process_run(0, DEFAULT_CONTAINER "bpfcollect status -e");
    bc_assert_matches(run->out, "^  Wakers +no +waits do not show who ended them$");
    bc_assert_matches(run->out, "^  Seccomp +denies bpf perf_event_open$");
    g_assert_false(bc_text_matches(run->out, "^.{81}"));
    g_autoptr(BcProcess) listing = bc_process_run(0, "ls -A");
    g_assert_cmpstr(listing->out->str, ==, "");
}

static void bad_usage_exits_with_2(void)
{
    bc_process_free(bc_process_run(2, "bpfcollect status --format csv"));
    bc_process_free(bc_process_run(2, "bpfcollect status now"));
}

static JsonObject *find_listed(JsonObject *root, int pid)
{
    JsonArray *processes = json_object_get_array_member(root, "processes");
    for (unsigned i = 0; i < json_array_get_length(processes); i++)
        if (bc_int(json_array_get_object_element(processes, i), "pid") == pid)
            return json_array_get_object_element(processes, i);
    return NULL;
}

/* The shell says when it runs, and then waits for a writer that never comes. */
static BcProcess *start_idler(const char *prefix, const char *name, const char *argument)
{
    bc_run("cp /bin/dash './%s'", name);
    if (!bc_file_exists("never"))
        bc_run("mkfifo -m 666 never");
    bc_file_write("idle", "echo ready; read line <never");
    BcProcess *idler = bc_process_start("%s'./%s' idle '%s'", prefix, name, argument);
    bc_process_await_output(idler, "ready");
    return idler;
}

static void targets_keep_hostile_names_as_text(void)
{
    install_programs();
    g_autoptr(BcProcess) idler =
        start_idler(NOBODY, "a) \"b\n\033[2J\xff", "$(x) \\\r\xe2\x80\xa8");
    const char *const prefixes[] = {"", "setpriv --reuid 54321 --regid 54321 --clear-groups "};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autoptr(BcProcess) run =
            bc_process_run(0, "%s./bpfcollect status --targets --format json", prefixes[i]);
        g_autoptr(JsonObject) root = parse(run);
        JsonObject *listed = find_listed(root, idler->pid);
        g_assert_nonnull(listed);
        g_assert_cmpstr(bc_string(listed, "user"), ==, "nobody");
        g_assert_cmpstr(bc_string(listed, "name"), ==, "a) \"b\\x0a\\x1b[2J\\xff");
        g_assert_cmpstr(bc_string(listed, "command"), ==,
                        "'./a) \"b\\x0a\\x1b[2J\\xff' idle '$(x) \\\\x0d\\xe2\\x80\\xa8'");
        g_assert_true(json_object_has_member(listed, "container"));
        g_assert_nonnull(json_object_get_array_member(root, "containers"));
    }

    g_autoptr(BcProcess) text = bc_process_run(0, "bpfcollect status --targets");
    g_assert_true(g_utf8_validate(text->out->str, -1, NULL));
    g_assert_null(strpbrk(text->out->str, "\033\r"));
    g_autofree char *row = g_strdup_printf("^ +%d  nobody .* a\\) \"b.x0a.* idle .*'$", idler->pid);
    bc_assert_matches(text->out, row);
}

static void targets_number_an_unlisted_user_and_cut_a_long_command(void)
{
    install_programs();
    g_autofree char *argument = g_strnfill(10000, 'x');
    g_autoptr(BcProcess) idler =
        start_idler("setpriv --reuid 54321 --regid 54321 --clear-groups ", "long", argument);
    g_autoptr(BcProcess) run = bc_process_run(0, "bpfcollect status --targets --format json");
    g_autoptr(JsonObject) root = parse(run);
    JsonObject *listed = find_listed(root, idler->pid);
    g_assert_nonnull(listed);
    g_assert_cmpstr(bc_string(listed, "user"), ==, "54321");
    g_autofree char *cut =
        g_strdup_printf("./long idle %.*s …", 4096 - (int)strlen("./long idle "), argument);
    g_assert_cmpstr(bc_string(listed, "command"), ==, cut);
}

static void targets_leave_out_zombies_kernel_threads_and_status_itself(void)
{
    const pid_t zombie = fork();
    if (zombie == 0)
        _exit(0);
    g_assert_cmpint(waitid(P_PID, zombie, &(siginfo_t){0}, WEXITED | WNOWAIT), ==, 0);
    g_autoptr(BcProcess) run = bc_process_run(0, "bpfcollect status --targets --format json");
    g_autoptr(JsonObject) root = parse(run);
    g_assert_nonnull(find_listed(root, getpid()));
    g_assert_null(find_listed(root, zombie));
    g_assert_null(find_listed(root, run->pid));
    g_assert_false(bc_text_matches(run->out, "\"name\": \"(kthreadd|ksoftirqd/0)\""));
    waitpid(zombie, NULL, 0);
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, bc_sandbox_why_no_bpf());
    for (size_t i = 0; i < G_N_ELEMENTS(restrictions); i++) {
        g_autofree char *path =
            g_strconcat("/status/predicts-profile/", restrictions[i].name, NULL);
        bc_sandbox_add_data(path, &restrictions[i], status_predicts_profile);
    }
    bc_sandbox_add("/status/predicts-attaching", status_predicts_attaching);
    bc_sandbox_add("/status/a-foreign-proc-rules-out-attaching",
                   a_foreign_proc_rules_out_attaching);
    bc_sandbox_add("/status/another-users-process-is-refused-with-the-cause",
                   another_users_process_is_refused_with_the_cause);
    bc_sandbox_add("/status/with-no-back-end-the-command-never-starts",
                   with_no_back_end_the_command_never_starts);
    bc_sandbox_add("/status/a-named-back-end-does-not-fall-back",
                   a_named_back_end_does_not_fall_back);
    bc_sandbox_add("/status/a-printed-fix-turns-its-check-to-yes",
                   a_printed_fix_turns_its_check_to_yes);
    bc_sandbox_add("/status/file-capabilities-do-not-reach-the-command",
                   file_capabilities_do_not_reach_the_command);
    bc_sandbox_add("/status/the-text-fits-80-columns-and-leaves-nothing",
                   the_text_fits_80_columns_and_leaves_nothing);
    bc_sandbox_add("/status/targets-keep-hostile-names-as-text",
                   targets_keep_hostile_names_as_text);
    bc_sandbox_add("/status/targets-number-an-unlisted-user-and-cut-a-long-command",
                   targets_number_an_unlisted_user_and_cut_a_long_command);
    bc_sandbox_add("/status/targets-leave-out-zombies-kernel-threads-and-status-itself",
                   targets_leave_out_zombies_kernel_threads_and_status_itself);
    bc_sandbox_add("/status/bad-usage-exits-with-2", bad_usage_exits_with_2);
    return g_test_run();
}
