/* The static binary needs nothing around it, and its reports read the same anywhere. */
#include "tests/lab/visit/visit.h"

static void it_is_at_most_five_megabytes(const void *unused)
{
    g_autoptr(BcProcess) size = bc_visit_command_ended("size", 0);
    g_assert_cmpint(bc_output_number(size, 0), <=, 5000000);
}

static void it_records_in_an_empty_root(const void *unused)
{
    g_autoptr(JsonObject) stats = bc_visit_report("with_proc");
    g_assert_cmpint(bc_samples_matching("r", "tour;_start;*;main;in_leaf;*"), >, 50);
    g_assert_cmpint(bc_samples_matching("r", "tour;_start;*;in_kernel;*;vfs_read_[k];*"), >, 10);
}

static void without_proc_it_records_and_says_what_is_missing(const void *unused)
{
    g_autoptr(JsonObject) stats = bc_visit_report("without_proc");
    g_assert_cmpint(bc_samples_matching("r", "tour;_start;*;main;in_leaf;*"), >, 50);
    g_autoptr(BcProcess) run = bc_visit_command("without_proc");
    bc_assert_matches(run->err, "/proc/kallsyms");
}

static void assert_same_answers(const char *report)
{
    static const char *const questions[][2] = {
        {"stats", "stats -r waits --format json"},
        {"cpu", "export --type folded"},
        {"wait", "export --type folded --weight wait"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        g_autofree char *name = g_strconcat(report, "-", questions[i][0], NULL);
        g_autoptr(BcProcess) there = bc_visit_command_ended(name, 0);
        g_autoptr(BcProcess) here =
            bc_process_run(0, "bpfcollect %s %s.bpfrep", questions[i][1], report);
        bc_assert_matches(here->out, "main");
        g_assert_cmpstr(here->out->str, ==, there->out->str);
    }
}

static void either_architecture_gives_the_same_answers(const void *unused)
{
    g_autoptr(JsonObject) arm64 = bc_visit_report("arm64");
    g_assert_cmpstr(bc_string(arm64, "arch"), ==, "aarch64");
    assert_same_answers("arm64");
    g_autoptr(JsonObject) x86 = bc_stats_read_whole("x86");
    g_assert_cmpstr(bc_string(x86, "arch"), ==, "x86_64");
    assert_same_answers("x86");
}

void bc_add_static_cases(void)
{
    BC_ADD_SCENE(BC_ALWAYS, it_is_at_most_five_megabytes, NULL, "empty_root");
    BC_ADD_SCENE(BC_ALWAYS, it_records_in_an_empty_root, NULL, "empty_root");
    BC_ADD_SCENE(BC_ALWAYS, without_proc_it_records_and_says_what_is_missing, NULL, "empty_root");
    if (bc_guest->is_arm64)
        BC_ADD_SCENE(BC_ALWAYS, either_architecture_gives_the_same_answers, NULL, "answers");
}
