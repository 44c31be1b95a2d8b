/* Which processes a report holds, and what it calls them. */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

#define IN_NAMESPACE "unshare --pid --fork --mount-proc --kill-child "

/* An actor that is already running, with a second thread, until the file `name`.stop appears. */
static BcProcess *start_bystander(const char *name)
{
    BcProcess *actor = bc_process_start("actor name=%1$s helper=%1$s.stop mark=%1$s.pid "
                                        "spin-until=%1$s.stop",
                                        name);
    g_autofree char *mark = g_strconcat(name, ".pid", NULL);
    bc_file_await_number(mark);
    return actor;
}

static void assert_ids(JsonObject *thread, int pid, int ns_pid)
{
    g_assert_cmpint(bc_int(thread, "pid"), ==, pid);
    g_assert_cmpint(bc_int(thread, "tid"), ==, pid);
    g_assert_cmpint(bc_int(thread, "ns_pid"), ==, ns_pid);
    g_assert_cmpint(bc_int(thread, "samples"), >, 0);
    g_assert_cmpint(bc_int(thread, "running_ns"), >, 0);
}

static void children_and_grandchildren_are_recorded(void)
{
    bc_run("bpfcollect profile -o r sh -c 'actor name=child mark=child spin=100 & "
           "sh -c \"actor name=grandchild mark=grandchild spin=100; true\"; wait'");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    int child = bc_file_await_number("child");
    int grandchild = bc_file_await_number("grandchild");
    assert_ids(bc_stats_thread(stats, "child"), child, child);
    assert_ids(bc_stats_thread(stats, "grandchild"), grandchild, grandchild);
    g_assert_cmpint(bc_samples_matching("r", "grandchild;*main;perform;spin_for*"), >, 50);
}

static void an_orphan_is_still_recorded(void)
{
    bc_run("bpfcollect profile -o r sh -c '(actor name=orphan sleep-until=go spin=100 mark=done &);"
           " actor mark=go sleep-until=done'");
    g_assert_cmpint(bc_samples_matching("r", "orphan;*;spin_for*"), >, 50);
}

static void many_short_processes_are_all_recorded(void)
{
    bc_run("bpfcollect profile -o r sh -c 'for i in $(seq 200); do actor name=brief$i; done'");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    for (int i = 1; i <= 200; i++) {
        g_autofree char *name = g_strdup_printf("brief%d", i);
        g_autofree char *command = g_strdup_printf("actor name=brief%d", i);
        JsonObject *thread = bc_stats_thread(stats, name);
        g_assert_cmpint(bc_int(thread, "running_ns"), >, 0);
        bc_assert_command(thread, command);
    }
}

static void threads_belong_to_their_process(void)
{
    bc_run("bpfcollect profile -o r actor helper=never mark=pid sleep=300");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    JsonObject *helper = bc_stats_thread(stats, "helper");
    g_assert_cmpint(bc_int(helper, "pid"), ==, bc_file_await_number("pid"));
    g_assert_cmpint(bc_int(helper, "tid"), !=, bc_int(helper, "pid"));
    g_assert_cmpstr(bc_string(helper, "process"), ==, "actor");
}

static void an_exec_brings_its_command_line_and_its_functions(void)
{
    bc_run("bpfcollect profile -o r sh -c 'exec actor \"mark=caf\u00e9 \\$x; y\" spin=100'");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    JsonObject *thread = bc_stats_thread(stats, "actor");
    g_assert_cmpstr(bc_string(thread, "process"), ==, "actor");
    bc_assert_command(thread, "actor 'mark=caf\u00e9 $x; y' spin=100");
    g_assert_cmpint(bc_samples_matching("r", "actor;*main;perform;spin_for*"), >, 50);
}

static void a_renamed_thread_keeps_its_samples(void)
{
    bc_run("bpfcollect profile -o r actor name=before spin=100 'name=after \"it\"' spin-again=100");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_null(bc_stats_find_thread(stats, "before"));
    g_assert_cmpint(bc_int(bc_stats_thread(stats, "after \"it\""), "running_ns"), >=, 196000000);
    g_assert_cmpint(bc_samples_matching("r", "after \"it\";*;spin_for*"), >, 50);
    g_assert_cmpint(bc_samples_matching("r", "after \"it\";*;spin_again*"), >, 50);
}

static void unrelated_processes_stay_out(void)
{
    g_autoptr(BcProcess) bystander = start_bystander("bystander");
    bc_run("bpfcollect profile -o r actor mark=pid spin=300");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    JsonArray *threads = json_object_get_array_member(stats, "threads");
    int pid = bc_file_await_number("pid");
    g_assert_cmpuint(json_array_get_length(threads), >, 0);
    for (unsigned i = 0; i < json_array_get_length(threads); i++)
        g_assert_cmpint(bc_int(json_array_get_object_element(threads, i), "pid"), ==, pid);
    g_assert_cmpint(bc_samples_matching("r", "*spin_until*"), ==, 0);
}

static void attaching_records_each_pid_with_its_threads(void)
{
    g_autoptr(BcProcess) first = start_bystander("first");
    g_autoptr(BcProcess) second = start_bystander("second");
    g_autoptr(BcProcess) third = start_bystander("third");
    bc_run("bpfcollect profile -o r -d 1 --pid %d,%d", first->pid, second->pid);

    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    assert_ids(bc_stats_thread(stats, "first"), first->pid, first->pid);
    assert_ids(bc_stats_thread(stats, "second"), second->pid, second->pid);
    g_assert_null(bc_stats_find_thread(stats, "third"));
    g_assert_cmpuint(json_array_get_length(json_object_get_array_member(stats, "threads")), ==, 4);
    bc_assert_command(bc_stats_thread(stats, "first"),
                      "actor name=first helper=first.stop mark=first.pid spin-until=first.stop");
    g_assert_cmpint(bc_samples_matching("r", "helper;*run_helper;spin_until*"), >, 0);
}

static void a_rewritten_title_does_not_leak_the_environment(void)
{
    g_autoptr(BcProcess) actor =
        bc_process_start("sh -c 'exec env -i SECRET=hunter2 $(command -v actor) spoil-title'");
    bc_file_await_number("spoiled");
    bc_run("grep hunter2 /proc/%d/cmdline", actor->pid);
    bc_run("bpfcollect profile -o r -d 0.1 --pid %d", actor->pid);
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    const char *command = bc_string(bc_stats_thread(stats, "actor"), "command");
    g_assert_nonnull(strstr(command, "xxx"));
    g_assert_null(strstr(command, "SECRET"));
}

static void an_attached_process_is_never_killed(void)
{
    g_autoptr(BcProcess) actor = start_bystander("a");
    bc_run("bpfcollect profile -o r -d 0.2 --kill sigkill --pid %d", actor->pid);
    bc_file_write("a.stop", "");
    bc_process_finish(actor, 0);
}

static void an_attached_process_outlives_an_interrupt(void)
{
    g_autoptr(BcProcess) actor = start_bystander("a");
    g_autoptr(BcProcess) collector =
        bc_process_start_on_terminal("bpfcollect profile -o r --pid %d", actor->pid);
    bc_await_samples("r", "a;*");
    bc_process_type(collector, "\003");
    bc_process_finish(collector, 0);
    json_object_unref(bc_stats_read_whole("r"));
    bc_file_write("a.stop", "");
    bc_process_finish(actor, 0);
}

static void attaching_ends_when_the_last_process_exits(void)
{
    g_autoptr(BcProcess) first = start_bystander("first");
    g_autoptr(BcProcess) second =
        bc_process_start("actor name=second sleep-until=go spin-again=100");
    g_autoptr(BcProcess) collector =
        bc_process_start("bpfcollect profile -o r --pid %d,%d", first->pid, second->pid);
    bc_await_samples("r", "first;*");
    bc_file_write("first.stop", "");
    bc_process_finish(first, 0);
    bc_file_write("go", "");
    bc_process_finish(second, 0);
    bc_process_finish(collector, 0);
    json_object_unref(bc_stats_read_whole("r"));
    g_assert_cmpint(bc_samples_matching("r", "second;*;spin_again*"), >, 50);
}

static void attaching_follows_later_children(void)
{
    g_autoptr(BcProcess) shell =
        bc_process_start("sh -c 'until [ -e go ]; do :; done; actor name=late spin=100; true'");
    g_autoptr(BcProcess) collector =
        bc_process_start("bpfcollect profile -o r --pid %d", shell->pid);
    bc_await_samples("r", "sh;*");
    bc_file_write("go", "");
    bc_process_finish(shell, 0);
    bc_process_finish(collector, 0);
    g_assert_cmpint(bc_samples_matching("r", "late;*;spin_for*"), >, 50);
}

static void a_missing_pid_is_named_and_nothing_is_recorded(void)
{
    /* Above the largest pid that Linux can give. */
    g_autoptr(BcProcess) actor = start_bystander("a");
    g_autoptr(BcProcess) run =
        bc_process_run(125, "bpfcollect profile -o r -d 5 --pid %d,4194305", actor->pid);
    bc_assert_matches(run->err, "4194305");
    g_assert_false(bc_file_exists("r.bpfrep"));
}

static void a_collector_in_a_pid_namespace_uses_its_pids(void)
{
    bc_run(IN_NAMESPACE "bpfcollect profile -o r sh -c 'actor mark=pid spin=200; true'");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    int pid = bc_file_await_number("pid");
    assert_ids(bc_stats_thread(stats, "actor"), pid, pid);
    g_assert_cmpint(bc_samples_matching("r", "actor;*main;perform;spin_for*"), >, 100);
}

static void a_collector_in_a_pid_namespace_attaches(void)
{
    bc_run(IN_NAMESPACE
           "sh -c 'actor mark=pid spin-until=never & "
           "actor name=waiter sleep-until=pid; bpfcollect profile -o r -d 1 --pid $!'");
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    int pid = bc_file_await_number("pid");
    assert_ids(bc_stats_thread(stats, "actor"), pid, pid);
    g_assert_cmpint(bc_samples_matching("r", "actor;*;spin_until*"), >, 0);
}

/* The inner namespace keeps the collector's /proc, where the shell reads its outer pid. */
static void a_nested_target_has_both_pids(const void *prefix)
{
    bc_file_write("inner.sh", "read pid rest </proc/self/stat; echo $pid >outer\n"
                              "exec actor mark=inner spin=200\n");
    bc_run("%sbpfcollect profile -o r unshare --pid --fork sh inner.sh", (const char *)prefix);
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpint(bc_file_await_number("inner"), ==, 1);
    assert_ids(bc_stats_thread(stats, "actor"), bc_file_await_number("outer"), 1);
    g_assert_cmpint(bc_samples_matching("r", "actor;*main;perform;spin_for*"), >, 100);
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, bc_sandbox_why_no_bpf());
    bc_sandbox_add("/targets/children-and-grandchildren-are-recorded",
                   children_and_grandchildren_are_recorded);
    bc_sandbox_add("/targets/an-orphan-is-still-recorded", an_orphan_is_still_recorded);
    bc_sandbox_add("/targets/many-short-processes-are-all-recorded",
                   many_short_processes_are_all_recorded);
    bc_sandbox_add("/targets/threads-belong-to-their-process", threads_belong_to_their_process);
    bc_sandbox_add("/targets/an-exec-brings-its-command-line-and-its-functions",
                   an_exec_brings_its_command_line_and_its_functions);
    bc_sandbox_add("/targets/a-renamed-thread-keeps-its-samples",
                   a_renamed_thread_keeps_its_samples);
    bc_sandbox_add("/targets/unrelated-processes-stay-out", unrelated_processes_stay_out);
    bc_sandbox_add("/targets/attaching-records-each-pid-with-its-threads",
                   attaching_records_each_pid_with_its_threads);
    bc_sandbox_add("/targets/an-attached-process-is-never-killed",
                   an_attached_process_is_never_killed);
    bc_sandbox_add("/targets/an-attached-process-outlives-an-interrupt",
                   an_attached_process_outlives_an_interrupt);
    bc_sandbox_add("/targets/attaching-ends-when-the-last-process-exits",
                   attaching_ends_when_the_last_process_exits);
    bc_sandbox_add("/targets/attaching-follows-later-children", attaching_follows_later_children);
    bc_sandbox_add("/targets/a-missing-pid-is-named-and-nothing-is-recorded",
                   a_missing_pid_is_named_and_nothing_is_recorded);
    bc_sandbox_add("/targets/a-collector-in-a-pid-namespace-uses-its-pids",
                   a_collector_in_a_pid_namespace_uses_its_pids);
    bc_sandbox_add("/targets/a-collector-in-a-pid-namespace-attaches",
                   a_collector_in_a_pid_namespace_attaches);
    bc_sandbox_add_data("/targets/a-nested-target-has-both-pids/from-the-host", "",
                        a_nested_target_has_both_pids);
    bc_sandbox_add_data("/targets/a-nested-target-has-both-pids/from-a-namespace", IN_NAMESPACE,
                        a_nested_target_has_both_pids);
    bc_sandbox_add("/targets/a-rewritten-title-does-not-leak-the-environment",
                   a_rewritten_title_does_not_leak_the_environment);
    return g_test_run();
}
