/* The table against each version's own headers. */
#include "target/python/versions/layouts.h"
#include "tests/unit/python/pythons.h"

#include <string.h>

#define FIELD(name)                                   \
    {                                                 \
#name, offsetof(BcPythonRelease, layout.name) \
    }
#define SIZE(name)                             \
    {                                          \
#name, offsetof(BcPythonRelease, name) \
    }

static const struct {
    const char *name;
    size_t at;
} fields[] = {
    FIELD(minor),
    FIELD(runtime_interpreters_head),
    FIELD(runtime_gil),
    FIELD(interpreter_next),
    FIELD(interpreter_threads_head),
    FIELD(interpreter_gil),
    FIELD(gil_last_holder),
    FIELD(gil_locked),
    FIELD(thread_next),
    FIELD(thread_interpreter),
    FIELD(thread_id),
    FIELD(thread_native_id),
    FIELD(thread_frame),
    FIELD(cframe_current_frame),
    FIELD(frame_previous),
    FIELD(frame_code),
    FIELD(frame_instruction),
    FIELD(frame_stack_top),
    FIELD(frame_is_entry),
    FIELD(frame_owner),
    FIELD(owned_by_generator),
    FIELD(owned_by_c_stack),
    FIELD(object_type),
    FIELD(code_name),
    FIELD(code_filename),
    FIELD(code_first_line),
    FIELD(code_line_table),
    FIELD(code_instructions),
    FIELD(code_first_traceable),
    FIELD(bytes_size),
    FIELD(bytes_data),
    FIELD(string_length),
    FIELD(string_hash),
    FIELD(string_state),
    FIELD(string_ascii_data),
    FIELD(string_compact_data),
    SIZE(code_bytes),
    SIZE(frame_bytes),
    SIZE(string_bytes),
};
G_STATIC_ASSERT(G_N_ELEMENTS(fields) == sizeof(BcPythonRelease) / sizeof(uint16_t));

/* `arm64_root` is NULL for this machine. Debian's pyconfig.h includes one from the prefix. */
static char **compile_probe(const Python *python, const char *arm64_root)
{
    g_autofree char *folder = g_strdup_printf("%s/include/python3.%u%s", python->prefix,
                                              python->minor, python->minor < 8 ? "m" : "");
    g_autofree char *internal = g_strconcat(folder, "/internal", NULL);
    g_autofree char *outer = g_path_get_dirname(folder);
    return fixture_run("clang", "-w", "-S", "-o-", "-xc", "-I", folder, "-I", internal,
                       "-idirafter", outer, BC_SOURCE_ROOT "/tests/unit/python/layout-probe.c.in",
                       arm64_root ? "--target=aarch64-linux-gnu" : NULL, "--sysroot", arm64_root,
                       NULL);
}

static unsigned fact(char **assembly, const char *name)
{
    g_autofree char *mark = g_strdup_printf("FACT %s ", name);
    for (char **line = assembly; *line; line++) {
        const char *found = strstr(*line, mark);
        if (found)
            return g_ascii_strtoull(found + strlen(mark), NULL, 10);
    }
    return BC_PYTHON_ABSENT;
}

static void assert_agrees(const Python *python, const char *arm64_root)
{
    g_auto(GStrv) assembly = compile_probe(python, arm64_root);
    BcPythonRelease release = *bc_python_release(python->minor);
    release.layout = bc_python_release_layout(&release, fact(assembly, "runtime_bytes"));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        uint16_t value;
        memcpy(&value, (const char *)&release + fields[i].at, sizeof value);
        g_autofree char *ours = g_strdup_printf("%s %u", fields[i].name, value);
        g_autofree char *theirs =
            g_strdup_printf("%s %u", fields[i].name, fact(assembly, fields[i].name));
        g_assert_cmpstr(ours, ==, theirs);
    }

    g_autoptr(BcInterpreter) interpreter = interpreter_in(python->file);
    struct bc_python_layout chosen = bc_interpreter_place(interpreter, 0).layout;
    g_assert_cmpmem(&chosen, sizeof chosen, &release.layout, sizeof release.layout);
}

/* ARM64 builds of the oldest versions cannot be had, so x86-64's headers stand in for theirs. */
static void table_agrees_with_headers(const void *data)
{
    const Python *python = data;
    if (python->command)
        assert_agrees(python, NULL);
    if (python->command && python->minor >= 9)
        return;
    if (pythons_arm64_root())
        assert_agrees(python, pythons_arm64_root());
    else
        g_test_skip("Debian 12's headers for ARM64 could not be fetched");
}

int main(int argc, char **argv)
{
    pythons_init(&argc, &argv);
    pythons_add_tests("/layouts/agree-with-headers", PYTHON_PROGRAMS, table_agrees_with_headers);
    return g_test_run();
}
