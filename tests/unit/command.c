#include "tests/unit/command.h"

#include <sys/wait.h>

void run_clear(Run *self)
{
    g_free(self->out);
    g_free(self->err);
}

Run run(const char *script, const char *report)
{
    g_autofree char *whole = g_strconcat("bc() { \"$BPFCOLLECT\" \"$@\"; }; ", script, NULL);
    const char *argv[] = {"/bin/sh", "-c", whole, "sh", report, NULL};
    Run result = {0};
    g_assert_true(g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &result.out, &result.err,
                               &result.status, NULL));
    result.status = WEXITSTATUS(result.status);
    return result;
}

void assert_prints(const char *script, const char *report, const char *expected)
{
    g_auto(Run) result = run(script, report);
    g_assert_cmpstr(result.out, ==, expected);
    g_assert_cmpint(result.status, ==, 0);
}

void assert_fails(const char *script, const char *report, int status, const char *words)
{
    g_auto(Run) result = run(script, report);
    assert_contains(result.err, words);
    g_assert_cmpint(result.status, ==, status);
    g_assert_cmpstr(result.out, ==, "");
}

JsonNode *run_json(const char *script, const char *report)
{
    g_auto(Run) result = run(script, report);
    g_assert_cmpint(result.status, ==, 0);
    g_autoptr(GError) error = NULL;
    JsonNode *root = json_from_string(result.out, &error);
    g_assert_no_error(error);
    return root;
}

void assert_json(JsonNode *root, const char *path, const char *expected)
{
    g_autoptr(JsonNode) matches = json_path_query(path, root, NULL);
    g_autofree char *text = json_to_string(matches, false);
    g_assert_cmpstr(g_strdelimit(text, "\"", '\''), ==, expected);
}
