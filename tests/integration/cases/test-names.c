/* Where names come from, on the target and afterwards, for the workload `names`. */
#include "tests/integration/cases/cases.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define TO_GRIND \
    "^app;" BC_TO_MAIN "crate::module::call;ours::Mill<long>::grind\\(long const&\\) const;"
#define INLINES "ours::outer_step\\(int\\);ours::inner_step\\(int\\);"
#define SPIN "ours::spin\\(int\\)"

/* From main to spin, in a stripped build. */
#define FOUR_UNNAMED "(;app\\+0x[0-9a-f]+){4}$"

/* Copies the workload to "app", runs the shell's `preparation` on it, and records it. */
static BcProcess *record(const char *preparation)
{
    if (!bc_require_program("names"))
        return NULL;
    bc_run("cp '%s/names' app", BC_WORKLOADS);
    bc_run("sh -ec '%s'", preparation);
    return bc_process_run(0, "bpfcollect profile -o r ./app");
}

static void assert_chain(const char *options, const char *chain)
{
    g_autoptr(BcStacks) stacks = bc_stacks_read(options);
    bc_stacks_assert(stacks, ";" SPIN "$", chain, 100);
}

static void assert_lines(const char *options, const BcProcess *run)
{
    g_autofree char *with_lines = g_strconcat("--lines ", options, NULL);
    g_autoptr(BcStacks) stacks = bc_stacks_read(with_lines);
    g_autofree char *expected = g_strdup_printf(
        "::grind[^;]* \\([^;]*names.cc:%ld\\);ours::outer_step[^;]* \\([^;]*names.cc:%ld\\);"
        "ours::inner_step[^;]* \\([^;]*names.cc:%ld\\);" SPIN " \\([^;]*names.cc:\\d+\\)",
        bc_output_number(run, 0), bc_output_number(run, 1), bc_output_number(run, 2));
    bc_stacks_assert(stacks, ";" SPIN, expected, 100);
}

static void dwarf_gives_inline_frames(const void *preparation)
{
    g_autoptr(BcProcess) run = record(preparation);
    if (run)
        assert_chain("", TO_GRIND INLINES SPIN "$");
}

static void dwarf_gives_the_line_of_each_call(void)
{
    g_autoptr(BcProcess) run = record("true");
    if (run)
        assert_lines("", run);
}

static void symbols_give_demangled_names(const void *preparation)
{
    g_autoptr(BcProcess) run = record(preparation);
    if (run)
        assert_chain("", TO_GRIND SPIN "$");
}

/* The address of ours::spin in the unstripped workload. */
static char *unnamed_spin(void)
{
    g_autoptr(BcProcess) nm =
        bc_process_run(0, "sh -c 'nm -C \"$0\" | grep ours::spin' '%s/names'", BC_WORKLOADS);
    return g_strdup_printf("app+0x%lx", g_ascii_strtoull(nm->out->str, NULL, 16));
}

static void an_unnamed_function_appears_once_at_its_start(void)
{
    g_autoptr(BcProcess) run = record("strip app");
    if (!run)
        return;
    g_autofree char *name = unnamed_spin();
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *ending = g_strconcat(";", escaped, "$", NULL);
    bc_stacks_assert(stacks, FOUR_UNNAMED, ending, 100);
    g_assert_cmpint(bc_self_samples("", "name", name), >=, 100);
}

static void assert_unnamed(const char *options)
{
    g_autoptr(BcStacks) stacks = bc_stacks_read(options);
    bc_stacks_refute(stacks, "ours::|else_::|crate::");
    g_assert_cmpint(bc_stacks_weigh(stacks, FOUR_UNNAMED), >, 100);
}

static void a_debug_link_to_another_build_is_refused(void)
{
    g_autoptr(BcProcess) run =
        record("objcopy --only-keep-debug app app.debug; strip app;"
               "objcopy --add-gnu-debuglink=app.debug app;"
               "objcopy --only-keep-debug \"$(command -v names-other)\" app.debug");
    if (run)
        assert_unnamed("");
}

static void a_symbols_folder_adds_names_inlines_and_lines(const void *filling)
{
    g_autoptr(BcProcess) run = record("cp app whole; strip app");
    if (!run)
        return;
    bc_run("sh -ec 'mkdir host; cp \"$(command -v names-other)\" host/app; %s; rm -f app whole'",
           (const char *)filling);
    assert_unnamed("");
    assert_chain("--symbols host", TO_GRIND INLINES SPIN "$");
    assert_lines("--symbols host", run);
    g_autofree char *name = unnamed_spin();
    g_assert_cmpint(bc_self_samples("--symbols host", "name", "ours::spin(int)"), >, 100);
    g_assert_cmpint(bc_self_samples("--symbols host", "name", name), ==, 0);
}

#define BY_BUILD_ID                                                        \
    "id=$(readelf -n whole | sed -n \"s/.*Build ID: \\(..\\)/\\1\\//p\");" \
    "place=host/.build-id/$id.debug; mkdir -p ${place%/*};"

static void a_symbols_folder_with_another_build_adds_nothing(void)
{
    g_autoptr(BcProcess) run = record("cp app whole; strip app");
    if (!run)
        return;
    bc_run(
        "sh -ec '%s other=$(command -v names-other); cp \"$other\" $place; cp \"$other\" host/app'",
        BY_BUILD_ID);
    assert_unnamed("--symbols host");
    g_assert_cmpint(bc_self_samples("--symbols host", "name", "else_::spin(int)"), ==, 0);
}

/* Only the debug file of libc6-dbg, found by build id, knows this function. */
static void the_systems_debug_files_name_the_c_library(void)
{
    bc_run("bpfcollect profile -o r chain-pie");
    bc_assert_leaf_callers("first", "_start;[^;]+;__libc_start_call_main;main;outer;middle;inner;");
}

/* The program is loaded after the recording began, and unloaded before it ends. */
static void a_bpf_program_is_named(void)
{
    g_autofree char *is_listed = NULL;
    if (!g_file_get_contents("/proc/sys/net/core/bpf_jit_kallsyms", &is_listed, NULL, NULL) ||
        *is_listed != '1') {
        g_test_skip("this kernel does not list BPF programs among its symbols");
        return;
    }
    bc_run("bpfcollect profile -o r filter");
    g_assert_cmpint(bc_samples_matching("r", "filter;*;main;*;*slow_filter_[k]"), >, 100);
}

/* Stops the collector's naming thread, as a binary of any size would occupy it. */
static int hold_naming_thread(const BcProcess *collector)
{
    g_autoptr(BcProcess) search = bc_process_run(
        0, "sh -c 'grep -lx bc-name /proc/%d/task/*/comm | cut -d/ -f5'", collector->pid);
    const int tid = (int)bc_output_number(search, 0);

    /* Only while it waits for work does it hold no lock. */
    for (BcPatience patience = bc_patience("an idle naming thread");; bc_pause(patience)) {
        g_assert_no_errno(ptrace(PTRACE_SEIZE, tid, 0, 0));
        g_assert_no_errno(ptrace(PTRACE_INTERRUPT, tid, 0, 0));
        g_assert_cmpint(waitpid(tid, NULL, __WALL), ==, tid);
        g_autoptr(BcProcess) call = bc_process_run(0, "cat /proc/%d/syscall", tid);
        if (bc_output_number(call, 0) == SYS_futex)
            return tid;
        g_assert_no_errno(ptrace(PTRACE_DETACH, tid, 0, 0));
    }
}

static void recording_goes_on_while_names_wait(void)
{
    g_autoptr(BcProcess) collector = bc_process_start(
        "bpfcollect profile -o r actor mark=ready sleep-until=gate spin-until=stop");
    bc_file_await_number("ready");
    const int tid = hold_naming_thread(collector);

    bc_file_write("gate", "");
    bc_await_samples("r", "actor;*;actor+0x*;*");
    g_assert_cmpint(bc_samples_matching("r", "*;spin_until*"), ==, 0);

    g_assert_no_errno(ptrace(PTRACE_DETACH, tid, 0, 0));
    bc_await_samples("r", "actor;*;spin_until*");
    bc_file_write("stop", "");
    bc_process_finish(collector, 0);
    json_object_unref(bc_stats_read_whole("r"));
}

int main(int argc, char **argv)
{
    bc_cases_init(&argc, &argv);
    BC_ADD_VARIANT("/names", dwarf_gives_inline_frames, "in-the-binary", "true");
    BC_ADD_VARIANT("/names", dwarf_gives_inline_frames, "compressed",
                   "objcopy --compress-debug-sections app");
    BC_ADD_VARIANT("/names", dwarf_gives_inline_frames, "by-debug-link",
                   "objcopy --only-keep-debug app app.debug; strip app;"
                   "objcopy --add-gnu-debuglink=app.debug app");
    BC_ADD_CASE("/names", dwarf_gives_the_line_of_each_call);
    BC_ADD_VARIANT("/names", symbols_give_demangled_names, "symtab", "strip --strip-debug app");
    BC_ADD_VARIANT("/names", symbols_give_demangled_names, "dynsym",
                   "cp \"$(command -v names-exported)\" app");
    BC_ADD_VARIANT("/names", symbols_give_demangled_names, "mini-debug-info",
                   "objcopy --only-keep-debug app mini; strip --strip-debug mini; xz mini;"
                   "strip app; objcopy --add-section .gnu_debugdata=mini.xz app");
    BC_ADD_CASE("/names", an_unnamed_function_appears_once_at_its_start);
    BC_ADD_CASE("/names", a_debug_link_to_another_build_is_refused);
    BC_ADD_CASE("/names", recording_goes_on_while_names_wait);
    BC_ADD_CASE("/names", a_bpf_program_is_named);
    BC_ADD_CASE("/names", the_systems_debug_files_name_the_c_library);
    BC_ADD_VARIANT("/names", a_symbols_folder_adds_names_inlines_and_lines, "under-any-name",
                   "mkdir host/deep; mv whole host/deep/renamed");
    BC_ADD_VARIANT("/names", a_symbols_folder_adds_names_inlines_and_lines, "by-build-id",
                   BY_BUILD_ID "objcopy --only-keep-debug whole $place");
    BC_ADD_CASE("/names", a_symbols_folder_with_another_build_adds_nothing);
    return g_test_run();
}
