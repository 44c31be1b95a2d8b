/* The distribution's own programs, which have neither frame pointers nor symbol tables. */
#include "tests/integration/cases/cases.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PYTHON "/usr/bin/python3"

/* A stripped program's entry code has no name, so the C library's call of main shows the root. */
#define PROGRAM_ROOT "[^;]+;[^;]*__libc_start_main[^;]*"
#define LOADER_ROOT "_start|_dl_start_user"
#define ANY_ROOT PROGRAM_ROOT "|" LOADER_ROOT "|[^;]*clone3?"

typedef struct {
    const char *name, *line;
    const char *programs; /* all that it runs, as a shell's words */
} Command;

/* A sample can also fall in the entry code itself, before that call. */
static char *read_entry_points(const char *programs)
{
    g_autoptr(BcProcess) run =
        bc_process_run(0,
                       "sh -c 'for p in %s; do readelf -h \"$(command -v $p)\"; done |"
                       " sed -n \"s/.*Entry point address: *0x//p\" | paste -sd\"|\"'",
                       programs);
    return g_strdup_printf("[^;]+\\+0x(%s)", g_strchomp(run->out->str));
}

static void stacks_reach_the_entry_point(const void *data)
{
    const Command *command = data;
    g_auto(GStrv) words = g_strsplit(command->line, " ", 2);
    if (!bc_require_program(words[0]))
        return;
    bc_file_write("unit.cc", "#include <map>\n#include <string>\n"
                             "int f(std::map<std::string, int> m) { return m[\"a\"]; }\n");
    bc_run("sh -c 'seq 1000000 > numbers'");
    bc_run("bpfcollect profile -o r %s", command->line);
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_autoptr(BcStacks) stacks = bc_stacks_read("");
    g_autofree char *entry_points = read_entry_points(command->programs);
    g_autofree char *roots = g_strconcat(ANY_ROOT "|", entry_points, NULL);
    bc_stacks_assert_rooted(stacks, roots);
}

/* Nearly all that `true` does is to be loaded. */
static void first_samples_in_the_loader_reach_its_entry_point(void)
{
    bc_run("bpfcollect profile -o r -F 5000 sh -c 'for i in $(seq 300); do /bin/true; done'");
    g_autoptr(BcStacks) stacks = bc_stacks_read("--thread true");
    bc_stacks_assert_rooted(stacks, "[^;]+");
    bc_stacks_assert(stacks, ";dl_main(;|$)", "^true;(_start|_dl_start_user);_dl_start;", 50);
}

/* Blocks in open(), below calls that pass through the interpreter and qsort() by turns. */
static const char blocking_script[] =
    "import ctypes, json, os\n"
    "def block(a, b):\n"
    "    print(os.getpid(), 'ready', flush=True)\n"
    "    open('gate').close()\n"
    "    return 0\n"
    "def sort(item):\n"
    "    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(block)\n"
    "    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare)\n"
    "sorted([1], key=lambda item: json.dumps([[{'a': object()}]], default=sort))\n";

/* One function has several names, such as open64, __GI___libc_open and open.part.0. */
static char *without_alias(const char *name)
{
    g_autoptr(GRegex) extras = g_regex_new("^(_+|GI_|libc_)+|(64|_impl)?([@.].*)?$", 0, 0, NULL);
    return g_regex_replace_literal(extras, name, -1, 0, "", 0, NULL);
}

/* gdb's frame is a name, or else "MODULE+0xSTART". */
static void assert_same_frame(const char *ours, const char *from_gdb)
{
    const char *our_offset = strstr(ours, "+0x");
    const char *its_offset = strstr(from_gdb, "+0x");
    if (our_offset && its_offset) {
        g_assert_cmpmem(ours, our_offset - ours, from_gdb, its_offset - from_gdb);
        g_assert_cmpuint(g_ascii_strtoull(our_offset + 1, NULL, 16), ==,
                         g_ascii_strtoull(its_offset + 1, NULL, 16));
        return;
    }
    g_autofree char *our_name = without_alias(ours);
    g_autofree char *its_name = without_alias(from_gdb);
    g_assert_cmpstr(our_name, ==, its_name);
}

/* gdb knows nothing of Python. To it, a run of Python's frames is one call of the evaluation loop,
 * and the script's built-in functions, which we name from their method tables, have no names. */
static char **as_gdb_sees_it(const char *path)
{
    g_autoptr(GRegex) interpreted = g_regex_new("(;[^;]+ \\([^;]+\\.py:\\d+\\))+", 0, 0, NULL);
    g_autofree char *native =
        g_regex_replace_literal(interpreted, path, -1, 0, ";_PyEval_EvalFrameDefault", 0, NULL);
    return g_strsplit(native, ";", -1);
}

static bool is_built_in(const char *ours, const char *from_gdb)
{
    static const char *const names[] = {"sorted", "sort", "open", NULL};
    return g_strv_contains(names, ours) && bc_matches(from_gdb, "^python3.*\\+0x");
}

static void a_wait_has_the_frames_that_gdb_finds(void)
{
    if (!bc_require_program("gdb") || !bc_require_program(PYTHON))
        return;
    bc_file_write("block.py", blocking_script);
    g_assert_no_errno(mkfifo("gate", 0600));
    g_autoptr(BcProcess) run = bc_process_start("bpfcollect profile -o r " PYTHON " block.py");
    bc_process_await_output(run, "ready\n");
    int pid = bc_output_number(run, 0);
    bc_await_sleepers(pid, "wait_for_partner|fifo_open", 1);
    bc_run("gdb -nx -batch -iex 'set auto-load off' -p %d -x '%s/backtrace.py'", pid,
           BC_CASES_SOURCE);
    close(open("gate", O_WRONLY));
    bc_process_finish(run, 0);

    g_autofree char *backtrace = NULL;
    g_assert_true(g_file_get_contents("backtrace", &backtrace, NULL, NULL));
    g_autoptr(BcStacks) waits = bc_stacks_read("--weight wait");
    const char *path = NULL;
    for (unsigned i = 0; i < waits->len && !path; i++)
        if (bc_matches(g_array_index(waits, BcStack, i).path, "qsort.*open[^;]*$"))
            path = strchr(g_array_index(waits, BcStack, i).path, ';') + 1;
    g_assert_nonnull(path);
    g_test_message("ours: %s", path);
    g_test_message("gdb's: %s", backtrace);

    g_auto(GStrv) ours = as_gdb_sees_it(path);
    g_auto(GStrv) from_gdb = g_strsplit(backtrace, ";", -1);
    g_test_message("measured: %u frames", g_strv_length(from_gdb));
    g_assert_cmpuint(g_strv_length(from_gdb), >=, 30);
    g_assert_cmpuint(g_strv_length(ours), ==, g_strv_length(from_gdb));
    for (unsigned i = 0; ours[i]; i++)
        if (!is_built_in(ours[i], from_gdb[i]))
            assert_same_frame(ours[i], from_gdb[i]);
}

int main(int argc, char **argv)
{
    static const Command commands[] = {
        {"gzip", "gzip -9 numbers", "gzip"},
        {"python3",
         PYTHON " -c 'import json, re\n"
                "for i in range(30000): re.findall(\"[0-9]+\", json.dumps(list(range(40))))'",
         PYTHON},
        {"g++", "g++ -O2 -c unit.cc", "g++ $(g++ -print-prog-name=cc1plus) as"},
        {"clang++", "clang++ -O2 -c unit.cc", "clang++"},
    };
    bc_cases_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        BC_ADD_VARIANT("/distribution", stacks_reach_the_entry_point, commands[i].name,
                       &commands[i]);
    BC_ADD_CASE("/distribution", first_samples_in_the_loader_reach_its_entry_point);
    BC_ADD_CASE("/distribution", a_wait_has_the_frames_that_gdb_finds);
    return g_test_run();
}
