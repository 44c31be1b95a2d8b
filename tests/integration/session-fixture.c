#include "tests/integration/session-fixture.h"

const BcSessionWay bc_session_ways[3] = {
    {"bpf", "bpf"},
    {"perf", "perf"},
    {"user-as-nobody", "user", true},
};

typedef struct {
    const BcSessionWay *way;
    GTestFunc test;
} Entry;

static const BcSessionWay *current_way;
static char program[128];

static void run_entry(const void *data)
{
    const Entry *entry = data;
    current_way = entry->way;
    if (!current_way->is_plain_user && bc_sandbox_why_no_bpf()) {
        g_test_skip(bc_sandbox_why_no_bpf());
        return;
    }
    g_snprintf(program, sizeof program, "%sbpfcollect",
               current_way->is_plain_user ? bc_as_user() : "");
    g_autofree char *folder = g_canonicalize_filename("sessions", NULL);
    g_setenv("BPFCOLLECT_SESSION_DIR", folder, true);
    g_unsetenv("XDG_RUNTIME_DIR");
    g_unsetenv("HOME");
    entry->test();
}

void bc_session_add_for(const BcSessionWay *way, const char *path, GTestFunc test)
{
    static Entry entries[64];
    static size_t count;
    g_assert_cmpuint(count, <, G_N_ELEMENTS(entries));
    entries[count] = (Entry){way, test};
    g_autofree char *full_path = g_strconcat(path, "/", way->name, NULL);
    bc_sandbox_add_data(full_path, &entries[count++], run_entry);
}

void bc_session_add_for_each(const char *path, GTestFunc test)
{
    for (size_t i = 0; i < G_N_ELEMENTS(bc_session_ways); i++)
        bc_session_add_for(&bc_session_ways[i], path, test);
}

const char *bc_session_program(void)
{
    return program;
}

const char *bc_session_backend(void)
{
    return current_way->backend;
}

BcProcess *bc_session_run(int status, const char *words)
{
    return bc_process_run(status, "%s %s", program, words);
}

void bc_session_await_words(BcProcess *launch, const char *pattern)
{
    BcPatience patience = bc_patience(pattern);
    while (bc_process_is_running(launch) && !bc_text_matches(launch->err, pattern) &&
           !bc_text_matches(launch->out, pattern))
        bc_pause(patience);
    bc_assert_matches(launch->err_fd < 0 ? launch->out : launch->err, pattern);
}

static BcProcess *await_launch(BcProcess *launch)
{
    bc_session_await_words(launch, "launched process|recording to");
    return launch;
}

BcProcess *bc_session_launch(const char *words)
{
    return await_launch(
        bc_process_start("%s launch --backend %s %s", program, current_way->backend, words));
}

BcProcess *bc_session_launch_on_terminal(const char *words)
{
    return await_launch(bc_process_start_on_terminal("%s launch --backend %s %s", program,
                                                     current_way->backend, words));
}

char *bc_session_listed(const char *name, const char *key)
{
    g_autoptr(BcProcess) list = bc_session_run(0, "sessions list --format json");
    g_autoptr(JsonNode) root = json_from_string(list->out->str, NULL);
    JsonArray *sessions = json_object_get_array_member(json_node_get_object(root), "sessions");
    for (unsigned i = 0; i < json_array_get_length(sessions); i++) {
        JsonObject *session = json_array_get_object_element(sessions, i);
        if (g_str_equal(bc_string(session, "name"), name))
            return json_to_string(json_object_get_member(session, key), false);
    }
    return g_strdup("absent");
}

void bc_session_assert_state(const char *name, const char *state)
{
    g_autofree char *listed = bc_session_listed(name, "state");
    g_assert_cmpstr(g_strstrip(g_strdelimit(listed, "\"", ' ')), ==, state);
}
