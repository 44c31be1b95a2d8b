/* The folder and environment that a command starts with, and the lines of --progress-fd. */
#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

#include <glib/gstdio.h>

#define PROFILE "bpfcollect profile -f -o r "

static void directory_moves_the_command_and_not_the_report(void)
{
    g_autofree char *here = g_get_current_dir();
    bc_run("mkdir -p 'home/a $b'");
    bc_file_write("home/a $b/script", "#!/bin/sh\npwd -P");
    bc_run("chmod +x 'home/a $b/script'");
    g_autofree char *expected = g_strconcat(here, "/home/a $b\n", NULL);
    const char *const spellings[] = {"home/a $b", "~/a $b"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(BcProcess) run = bc_process_run(
            0, "env 'HOME=%s/home' " PROFILE "--directory '%s' ./script", here, spellings[i]);
        g_assert_cmpstr(run->out->str, ==, expected);
        json_object_unref(bc_stats_read_whole("r"));
    }
}

static void a_missing_directory_is_named_and_nothing_runs(void)
{
    g_autoptr(BcProcess) run = bc_process_run(125, PROFILE "--directory nowhere actor mark=ran");
    bc_assert_matches(run->err, "nowhere.*No such file");
    g_assert_false(bc_file_exists("ran"));
    g_assert_false(bc_file_exists("r.bpfrep"));
}

static void env_is_verbatim_and_env_var_splits_at_commas(void)
{
    g_autoptr(BcProcess) run = bc_process_run(
        0, "env A=old KEPT=yes " PROFILE "--env 'A=1,B=2 $HOME \"q\"' --env EMPTY= -e C=3,D=x=y "
           "--env-var=E=5,6 printenv A EMPTY C D E KEPT");
    g_assert_cmpstr(run->out->str, ==, "1,B=2 $HOME \"q\"\n\n3\nx=y\n5,6\nyes\n");
}

static void the_command_is_sought_on_its_own_path(void)
{
    bc_run("install -D /bin/echo tools/own-echo");
    g_autoptr(BcProcess) run = bc_process_run(0, PROFILE "--env PATH=tools own-echo found");
    g_assert_cmpstr(run->out->str, ==, "found\n");
}

static void a_malformed_setting_is_bad_usage(void)
{
    const char *const options[] = {"--env NAME", "--env =value", "-e A,B=1", "--progress-fd 99"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autoptr(BcProcess) run = bc_process_run(125, PROFILE "%s actor mark=ran", options[i]);
        bc_assert_matches(run->err, "^bpfcollect.*(env|progress-fd|NAME=VALUE)");
        g_assert_false(bc_file_exists("ran"));
    }
}

/* Each whole line of the file "progress", as a JsonObject. */
static GPtrArray *read_progress(void)
{
    GPtrArray *events = g_ptr_array_new_with_free_func((GDestroyNotify)json_object_unref);
    g_autofree char *text = NULL;
    g_file_get_contents("progress", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; line[0] && line[1]; line++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(JsonNode) root = json_from_string(*line, &error);
        g_assert_no_error(error);
        g_ptr_array_add(events, json_node_dup_object(root));
    }
    return events;
}

static void await_progress(unsigned lines)
{
    for (BcPatience patience = bc_patience("progress");; bc_pause(patience)) {
        g_autoptr(GPtrArray) events = read_progress();
        if (events->len >= lines)
            return;
    }
}

static void progress_rises_and_ends_with_the_report(void)
{
    g_autoptr(BcProcess) run = bc_process_start(
        "sh -c 'exec " PROFILE "--progress-fd 7 actor spin-until=end exit=3 7>progress'");
    await_progress(3);
    bc_file_write("end", "");
    bc_process_finish(run, 3);

    g_autoptr(GPtrArray) events = read_progress();
    g_autoptr(GString) kinds = g_string_new(NULL);
    int64_t elapsed_ns = -1, bytes = 0;
    for (size_t i = 0; i + 1 < events->len; i++) {
        JsonObject *event = events->pdata[i];
        g_string_append_printf(kinds, "%s ", bc_string(event, "event"));
        g_assert_cmpint(bc_int(event, "bytes"), >=, bytes);
        bytes = bc_int(event, "bytes");
        if (!g_str_equal(bc_string(event, "event"), "recording"))
            continue;
        g_assert_cmpint(bc_int(event, "elapsed_ns"), >, elapsed_ns);
        elapsed_ns = bc_int(event, "elapsed_ns");
        g_assert_cmpint(bc_int(event, "lost"), ==, 0);
    }
    bc_assert_matches(kinds, "^(recording ){3,}(finishing )+$");
    GStatBuf report;
    g_assert_no_errno(g_stat("r.bpfrep", &report));
    g_assert_cmpint(bytes, <=, report.st_size);

    JsonObject *ended = events->pdata[events->len - 1];
    g_assert_cmpstr(bc_string(ended, "event"), ==, "ended");
    g_assert_true(g_str_has_suffix(bc_string(ended, "report"), "r.bpfrep"));
    g_assert_true(json_object_get_boolean_member(ended, "complete"));
    g_assert_true(json_object_get_null_member(ended, "step"));
    g_assert_true(json_object_get_null_member(ended, "message"));
}

static void progress_ends_with_the_error_where_there_is_no_report(void)
{
    bc_process_free(
        bc_process_run(127, "sh -c '" PROFILE "--progress-fd 7 no-such-program 7>progress'"));
    g_autoptr(GPtrArray) events = read_progress();
    g_assert_cmpuint(events->len, >, 0);
    JsonObject *ended = events->pdata[events->len - 1];
    g_assert_cmpstr(bc_string(ended, "event"), ==, "ended");
    g_assert_true(json_object_get_null_member(ended, "report"));
    g_assert_false(json_object_get_boolean_member(ended, "complete"));
    g_assert_nonnull(strstr(bc_string(ended, "message"), "no-such-program"));
}

static void the_command_does_not_inherit_the_progress_descriptor(void)
{
    bc_run("sh -c '" PROFILE "--progress-fd 7 test ! -e /proc/self/fd/7 7>progress'");
}

int main(int argc, char **argv)
{
    bc_sandbox_init(&argc, &argv, bc_sandbox_why_no_bpf());
    bc_sandbox_add("/command-setting/directory-moves-the-command-and-not-the-report",
                   directory_moves_the_command_and_not_the_report);
    bc_sandbox_add("/command-setting/a-missing-directory-is-named-and-nothing-runs",
                   a_missing_directory_is_named_and_nothing_runs);
    bc_sandbox_add("/command-setting/env-is-verbatim-and-env-var-splits-at-commas",
                   env_is_verbatim_and_env_var_splits_at_commas);
    bc_sandbox_add("/command-setting/the-command-is-sought-on-its-own-path",
                   the_command_is_sought_on_its_own_path);
    bc_sandbox_add("/command-setting/a-malformed-setting-is-bad-usage",
                   a_malformed_setting_is_bad_usage);
    bc_sandbox_add("/command-setting/progress-rises-and-ends-with-the-report",
                   progress_rises_and_ends_with_the_report);
    bc_sandbox_add("/command-setting/progress-ends-with-the-error-where-there-is-no-report",
                   progress_ends_with_the_error_where_there_is_no_report);
    bc_sandbox_add("/command-setting/the-command-does-not-inherit-the-progress-descriptor",
                   the_command_does_not_inherit_the_progress_descriptor);
    return g_test_run();
}
