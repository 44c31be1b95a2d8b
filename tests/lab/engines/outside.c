/* From the host: containers by name, and programs that an engine's client runs. */
#include "tests/lab/engines/engines.h"

/* The time that the scenes' long visitor works, and its exit status. */
enum {
    VISIT_MS = 300,
    VISIT_STATUS = 7,
};

static JsonObject *read_report(const char *name, int status)
{
    bc_process_free(bc_visit_command_ended(name, status));
    bc_run("cp %s.bpfrep r.bpfrep", name);
    return bc_stats_read_whole("r");
}

/* Its threads ran that edition's function and no other's, and no frame of /app/a lacks a name. */
static void assert_own_names(const char *thread, const char *edition, int64_t least)
{
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    g_autofree char *chosen = g_strdup_printf("^%s;.*(_work|burn_ms|;a\\+0x)", thread);
    g_autofree char *expected =
        g_strdup_printf("^%s;" BC_TO_MAIN "(once|steady);%s_work", thread, edition);
    bc_stacks_assert(stacks, chosen, expected, least);
}

/* Every thread of that name is in that container. Returns how many there are. */
static unsigned count_in(JsonObject *stats, const char *name, const char *container)
{
    JsonArray *threads = json_object_get_array_member(stats, "threads");
    unsigned count = 0;
    for (unsigned i = 0; i < json_array_get_length(threads); i++) {
        JsonObject *thread = json_array_get_object_element(threads, i);
        if (!g_str_equal(bc_string(thread, "name"), name))
            continue;
        g_assert_cmpstr(bc_string(thread, "container"), ==, container);
        count++;
    }
    return count;
}

static void assert_no_other_container(JsonObject *stats, const char *container)
{
    JsonArray *threads = json_object_get_array_member(stats, "threads");
    for (unsigned i = 0; i < json_array_get_length(threads); i++) {
        JsonObject *thread = json_array_get_object_element(threads, i);
        g_assert_cmpstr(bc_string(thread, "container") ?: container, ==, container);
    }
    g_assert_null(bc_stats_find_thread(stats, "rival"));
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
}

static void the_program_is_recorded_from_its_start(const void *container)
{
    g_autoptr(JsonObject) stats = read_report("long", VISIT_STATUS);
    g_autoptr(BcProcess) run = bc_visit_command("long");
    JsonObject *visitor = bc_stats_thread(stats, "visitor");
    g_assert_cmpstr(bc_string(visitor, "container"), ==, container);
    g_assert_cmpint(bc_int(visitor, "ns_pid"), ==, bc_output_number(run, 0));
    g_assert_cmpint(bc_int(visitor, "pid"), >, bc_int(visitor, "ns_pid"));
    g_assert_cmpint(bc_int(visitor, "running_ns"), >=, VISIT_MS * BC_MS * 95 / 100);
    bc_assert_command(visitor, "/app/a once visitor 300 7");
    assert_own_names("visitor", "red", VISIT_MS / 10);

    assert_no_other_container(stats, container);
    g_assert_null(bc_stats_find_thread(stats, "resident"));
    g_assert_false(bc_text_matches(run->err, "only the client|still running"));
}

static void a_program_of_5_ms_has_its_container(const void *container)
{
    g_autoptr(JsonObject) stats = read_report("brief", 0);
    g_assert_cmpuint(count_in(stats, "visitor", container), ==, 1);
    assert_own_names("visitor", "red", 0);
    assert_no_other_container(stats, container);
}

static void assert_resident(const char *report, const char *container)
{
    g_autoptr(JsonObject) stats = read_report(report, 0);
    g_assert_cmpint(bc_int(stats, "duration_ns"), ==, 2000 * BC_MS);
    g_assert_cmpuint(count_in(stats, "resident", container), ==, 1);
    g_assert_cmpuint(json_array_get_length(json_object_get_array_member(stats, "threads")), ==, 1);
    assert_own_names("resident", "red", 10);

    /* The kernel lists the same two pids. */
    JsonObject *resident = bc_stats_thread(stats, "resident");
    g_assert_cmpint(bc_int(resident, "ns_pid"), ==, 1);
    g_autoptr(BcProcess) statuses = bc_visit_command("statuses");
    g_autofree char *lines =
        g_strdup_printf("^Name:\tresident\nNStgid:\t%d\t1$", (int)bc_int(resident, "pid"));
    bc_assert_matches(statuses->out, lines);
}

static void a_container_is_found_by_name_or_id(const void *container)
{
    assert_resident("named", container);
    if (!g_str_equal(container, "box"))
        assert_resident("prefix", container);
    g_autoptr(BcProcess) unknown = bc_visit_command_ended("unknown", 125);
    g_autofree char *listed = g_strdup_printf("'nonesuch'(.|\n)*^    %s \\(", (char *)container);
    bc_assert_matches(unknown->err, listed);
}

static void nested_pid_namespaces_are_not_mixed(const void *unused)
{
    g_autoptr(JsonObject) stats = read_report("nested", 0);
    JsonObject *first = bc_stats_thread(stats, "first"), *second = bc_stats_thread(stats, "second");
    g_assert_cmpint(bc_int(first, "ns_pid"), ==, 1);
    g_assert_cmpint(bc_int(second, "ns_pid"), ==, 1);
    g_assert_cmpint(bc_int(first, "pid"), !=, bc_int(second, "pid"));
    /* The collector's namespace is new, so its numbers are small. The guest's are not. */
    g_assert_cmpint(MIN(bc_int(first, "pid"), bc_int(second, "pid")), >, 1);
    g_assert_cmpint(MAX(bc_int(first, "pid"), bc_int(second, "pid")), <, 30);
    assert_own_names("first", "red", VISIT_MS / 10);
    assert_own_names("second", "tan", VISIT_MS / 10);
}

static void add_client_cases(const char *scene, const char *container)
{
    BC_ADD_SCENE(BC_ALWAYS, the_program_is_recorded_from_its_start, container, "%s", scene);
    BC_ADD_SCENE(BC_ALWAYS, a_program_of_5_ms_has_its_container, container, "%s", scene);
}

void bc_add_outside_cases(void)
{
    add_client_cases("through_exec docker auto", "docker-web");
    add_client_cases("through_attach auto", "box");
    BC_ADD_SCENE(BC_ALWAYS, a_container_is_found_by_name_or_id, "box", "by_name lxc auto");
    BC_ADD_SCENE(BC_ALWAYS, nested_pid_namespaces_are_not_mixed, NULL, "nested_pids auto");
}
