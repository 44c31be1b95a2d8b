/* Which files are taken for which CPython, and which are refused. */
#include "tests/unit/python/pythons.h"
#include "tests/unit/python/stand-in.h"

#include <string.h>

#define BIAS 0x7f0000000000

static void assert_placed(const char *file, unsigned minor)
{
    g_autoptr(BcInterpreter) interpreter = interpreter_in(stripped_copy(file));
    struct bc_python_process python = bc_interpreter_place(interpreter, BIAS);
    g_assert_cmpuint(python.layout.minor, ==, minor);
    g_assert_cmphex(python.code_type, ==, BIAS + address_in(file, "PyCode_Type"));
    g_assert_cmphex(python.runtime, ==,
                    BIAS + address_in(file, minor == 6 ? "interp_head" : "_PyRuntime"));
    g_assert_cmphex(python.current_thread, ==,
                    minor == 6 ? BIAS + address_in(file, "_PyThreadState_Current") : 0);
}

/* `words` is NULL for a file that is no Python. */
static void assert_refused(const char *file, const char *words)
{
    g_autoptr(BcBinary) binary = fixture_open(file);
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_interpreter_find(binary, &error));
    const char *message = error ? error->message : NULL;
    g_assert_cmpstr(message && words && strstr(message, words) ? words : message, ==, words);
}

static void real_one_is_placed(const void *data)
{
    const Python *python = data;
    assert_placed(python->file, python->minor);
}

static void stand_ins_are_placed(const void *machine)
{
    assert_placed(stand_in_build(machine, STAND_IN_3_6), 6);
    assert_placed(stand_in_build(machine, STAND_IN_3_6 " -O0"), 6);
    assert_placed(stand_in_build(machine, STAND_IN_3_9 " -Wl,--hash-style=sysv"), 9);
}

/* tstate_current, which follows the GIL, is known to be at 1392 in 3.7.3 and at 1480 in 3.7.4. */
static void early_3_7_has_its_gil_earlier(void)
{
    g_autoptr(BcInterpreter) late = interpreter_in(stand_in_build("x86_64", STAND_IN_3_7));
    g_autoptr(BcInterpreter) early =
        interpreter_in(stand_in_build("x86_64", STAND_IN_3_7 " -DRUNTIME_BYTES=1424"));
    g_assert_cmpint(bc_interpreter_place(late, 0).layout.runtime_gil -
                        bc_interpreter_place(early, 0).layout.runtime_gil,
                    ==, 1480 - 1392);
}

static void other_builds_are_refused(void)
{
    static const char *const builds[][3] = {
        {"x86_64", "-DMINOR=5 -DSIZES=144,384,80", "older than Python 3.6"},
        {"x86_64", "-DMINOR=14 -DHEX=0x030e00f0 -DSIZES=200,136,64", "3.14 is unknown"},
        {"x86_64", "-DMINOR=12 -DHEX=0x030c00b1 -DSIZES=192,120,64", "pre-release of Python 3.12"},
        {"x86_64", STAND_IN_3_9 " -DLEVEL='\"rc1\"'", "pre-release of Python 3.9"},
        {"aarch64", STAND_IN_3_9 " -DLEVEL='\"a6\"'", "pre-release of Python 3.9"},
        {"x86_64", "-DMINOR=13 -DHEX=0x030d01f0 -DSIZES=216,152,80 -DFREE_THREADED", "free-thread"},
        {"x86_64", "-DMINOR=9 -DSIZES=192,384,96", "--with-trace-refs"},
        {"i386", STAND_IN_3_9, "64-bit"},
        {"armv7", STAND_IN_3_9, "64-bit"},
        {"x86_64", STAND_IN_3_9 " -DPyEval_EvalFrameEx=pypy_main_startup", "PyPy"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        assert_refused(stand_in_build(builds[i][0], builds[i][1]), builds[i][2]);
}

static void later_version_is_refused(void)
{
    if (pythons_too_new())
        assert_refused(pythons_too_new(), "is unknown to this release");
    else
        g_test_skip("tests/pythons could not fetch one");
}

static void other_files_are_passed_over(void)
{
    assert_refused("/bin/sh", NULL);
    assert_refused("/proc/self/exe", NULL);
}

/* Without PIC, a program has its own copy of each variable that it uses, and of no other. */
static void embedder_holds_the_live_copies(void)
{
    static const char source[] =
        "extern char PyCode_Type[], PyEval_EvalFrameEx(), _PyEval_EvalFrameDefault();\n"
        "long _start(void) { return (long)PyCode_Type ^ (long)PyEval_EvalFrameEx ^\n"
        "                           (long)_PyEval_EvalFrameDefault; }\n";
    const char *library = stand_in_build("x86_64", STAND_IN_3_9);
    const char *program = fixture_scratch("embedder");
    g_strfreev(fixture_run("clang", "--target=x86_64-linux-gnu", "-nostdlib", "-fno-pic", "-no-pie",
                           "-fuse-ld=lld", "-Wl,--allow-shlib-undefined", "-o", program,
                           fixture_write("embedder.c", source, strlen(source)), library, NULL));
    assert_refused(program, NULL);

    g_autoptr(BcInterpreter) interpreter = interpreter_in(library);
    g_autoptr(BcBinary) binary = fixture_open(program);
    struct bc_python_process python = bc_interpreter_place(interpreter, BIAS);
    bc_interpreter_follow_copies(binary, 0x1000, &python);
    g_assert_cmphex(python.code_type, ==, 0x1000 + address_in(program, "PyCode_Type"));
    g_assert_cmphex(python.runtime, ==, BIAS + address_in(library, "_PyRuntime"));
}

static void damage_gives_a_known_layout_or_none(const void *machine)
{
    g_autoptr(GBytes) whole = fixture_read(stripped_copy(stand_in_build(machine, STAND_IN_3_9)));
    int bytes = (int)g_bytes_get_size(whole);
    int n_found = 0;
    for (int round = 0; round < 1000; round++) {
        g_autofree uint8_t *image = g_memdup2(g_bytes_get_data(whole, NULL), bytes);
        for (int i = 0; i < 12; i++)
            image[g_test_rand_int_range(0, bytes)] = g_test_rand_bit() ? 0xff : g_test_rand_int();
        g_autoptr(BcBinary) binary = bc_binary_new_from_memory(image, bytes, NULL);
        g_autoptr(BcInterpreter) interpreter = binary ? bc_interpreter_find(binary, NULL) : NULL;
        if (!interpreter)
            continue;
        n_found++;
        g_assert_false(bc_interpreter_awaits_gil_at(interpreter, 0));
        unsigned minor = bc_interpreter_place(interpreter, 0).layout.minor;
        g_assert_true(minor == 9 || minor == 8); /* whose types have the same sizes */
    }
    g_assert_cmpint(n_found, >, 100);
}

int main(int argc, char **argv)
{
    pythons_init(&argc, &argv);
    pythons_add_tests("/recognition/placed", PYTHON_FILES, real_one_is_placed);
    if (pythons_are_full()) {
        g_test_add_func("/recognition/later-version", later_version_is_refused);
        return g_test_run();
    }
    fixture_add_tests("/recognition/stand-ins", stand_ins_are_placed, "x86_64", "aarch64", NULL);
    fixture_add_tests("/recognition/damage", damage_gives_a_known_layout_or_none, "x86_64",
                      "aarch64", NULL);
    g_test_add_func("/recognition/early-3.7", early_3_7_has_its_gil_earlier);
    g_test_add_func("/recognition/other-builds", other_builds_are_refused);
    g_test_add_func("/recognition/other-files", other_files_are_passed_over);
    g_test_add_func("/recognition/embedder", embedder_holds_the_live_copies);
    return g_test_run();
}
