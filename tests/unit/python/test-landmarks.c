/* The eval loop's parts and the GIL's waits as found in a stripped copy, against what the symbols
 * of the original and a disassembler say. */
#include "target/python/versions/machine-code.h"
#include "tests/unit/python/pythons.h"
#include "tests/unit/python/stand-in.h"

#include <string.h>

#define EVALUATOR "_PyEval_EvalFrameDefault"

static bool has_symbols(const char *file)
{
    g_autoptr(BcBinary) binary = fixture_open(file);
    return bc_elf_file_detail(bc_binary_file(binary)) != BC_ELF_STRIPPED;
}

static GArray *functions_of(const char *file)
{
    return fixture_symbols(file, has_symbols(file) ? "--no-sort" : "--dynamic");
}

/* Returns how many parts the symbols show. */
static unsigned assert_evaluator_is_exact(const char *file)
{
    g_autoptr(BcInterpreter) interpreter = interpreter_in(stripped_copy(file));
    g_autoptr(GArray) functions = functions_of(file);
    unsigned n_parts = 0;
    for (unsigned i = 0; i < functions->len; i++) {
        FixtureSymbol function = g_array_index(functions, FixtureSymbol, i);
        bool is_part = g_str_has_prefix(function.name, EVALUATOR);
        n_parts += is_part;
        uint64_t last = function.start + function.bytes - 1;
        if (function.bytes > 0 &&
            (bc_interpreter_evaluates_at(interpreter, function.start) != is_part ||
             bc_interpreter_evaluates_at(interpreter, last) != is_part))
            g_error("%s is mistaken", function.name);
    }
    return n_parts;
}

static void real_evaluator_is_exact(const void *data)
{
    g_assert_cmpuint(assert_evaluator_is_exact(((const Python *)data)->file), >=, 1);
}

/* A section for each block of code is the worst that BOLT could do. */
static void split_evaluator_is_whole(void)
{
    const char *file = stand_in_build("x86_64", STAND_IN_3_9 " -fbasic-block-sections=all");
    g_assert_cmpuint(assert_evaluator_is_exact(file), >=, 3);
}

/* A line of llvm-objdump's, as "  4f92e1:  callq  0x41f2a0 <pthread_mutex_lock@plt>". */
typedef struct {
    uint64_t address;
    const char *text;
} Line;

static Line parse_line(const char *line)
{
    char *rest;
    uint64_t address = g_ascii_strtoull(line, &rest, 16);
    return *rest == ':' ? (Line){address, rest + 1 + strspn(rest + 1, " \t")} : (Line){0, ""};
}

static char **disassemble(const char *file, uint64_t start, uint64_t bytes)
{
    g_autofree char *from = g_strdup_printf("--start-address=%" G_GUINT64_FORMAT, start);
    g_autofree char *to = g_strdup_printf("--stop-address=%" G_GUINT64_FORMAT, start + bytes);
    return fixture_run("llvm-objdump", "-d", "--no-show-raw-insn", from, to, file, NULL);
}

/* The target of a direct call or jump, or 0. */
static uint64_t branch_target(const char *text)
{
    static const char *const starts[] = {"j", "call", "b\t", "b.", "bl\t", "cb", "tb"};
    const char *target = g_strrstr(text, "0x");
    for (size_t i = 0; target && !strchr(text, '*') && i < G_N_ELEMENTS(starts); i++) {
        if (g_str_has_prefix(text, starts[i]))
            return g_ascii_strtoull(target, NULL, 16);
    }
    return 0;
}

static void branches_agree_with_disassembler(const void *data)
{
    const char *file = stripped_copy(((const Python *)data)->file);
    g_autoptr(BcBinary) binary = fixture_open(file);
    g_autoptr(BcMachineCode) code = bc_machine_code_load(binary);
    const BcRange *function = bc_machine_code_extent(code, address_in(file, EVALUATOR));
    BcInstructions walk = bc_machine_code_walk(code, function->start, function->bytes);
    g_auto(GStrv) lines = disassemble(file, function->start, function->bytes);
    unsigned n_branches = 0;
    for (char **text = lines; *text; text++) {
        (*text)[strcspn(*text, "<")] = '\0';
        Line line = parse_line(*text);
        if (!branch_target(line.text))
            continue;
        BcInstruction step;
        do
            g_assert_true(bc_instructions_next(&walk, &step));
        while (step.kind != BC_INSTRUCTION_CALL && step.kind != BC_INSTRUCTION_JUMP);
        g_assert_cmphex(step.start, ==, line.address);
        g_assert_cmphex(step.target, ==, branch_target(line.text));
        n_branches++;
    }
    g_assert_cmpuint(n_branches, >, 1000);
}

static unsigned count_waits(const BcInterpreter *interpreter, FixtureSymbol function)
{
    unsigned n_waits = 0;
    for (uint64_t at = function.start; at < function.start + function.bytes; at++)
        n_waits += bc_interpreter_awaits_gil_at(interpreter, at) &&
                   !bc_interpreter_awaits_gil_at(interpreter, at + 1);
    return n_waits;
}

static void only_the_gil_is_awaited(const void *machine)
{
    const char *landing_pads =
        g_str_equal(machine, "aarch64") ? "-mbranch-protection=standard" : "-fcf-protection";
    const char *options[] = {"", "-fno-plt", "-O0", "-Wl,-z,now", landing_pads};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *all = g_strconcat(STAND_IN_3_9 " ", options[i], NULL);
        const char *file = stand_in_build(machine, all);
        g_autoptr(BcInterpreter) interpreter = interpreter_in(stripped_copy(file));
        g_assert_cmpuint(count_waits(interpreter, fixture_section(file, ".text")), ==, 2);
        g_assert_cmpuint(count_waits(interpreter, fixture_symbol(file, "another_library")), ==, 0);
    }
}

/* Each of take_gil() and drop_gil() locks two mutexes and waits on a condition. */
static void each_gil_function_has_its_waits(const void *data)
{
    const char *file = ((const Python *)data)->file;
    g_autoptr(BcInterpreter) interpreter = interpreter_in(stripped_copy(file));
    g_assert_cmpuint(count_waits(interpreter, fixture_section(file, ".text")), >=, 6);
    g_autoptr(GArray) functions = functions_of(file);
    for (unsigned i = 0; i < functions->len; i++) {
        FixtureSymbol function = g_array_index(functions, FixtureSymbol, i);
        if (g_str_equal(function.name, "take_gil") || g_str_equal(function.name, "drop_gil"))
            g_assert_cmpuint(count_waits(interpreter, function), >=, 3);
        if (g_str_has_prefix(function.name, "PyThread_"))
            g_assert_cmpuint(count_waits(interpreter, function), ==, 0);
    }
}

/* Debian's CPython has no mutex or condition but the GIL's, and calls them through the PLT. */
static void waits_agree_with_disassembler(const void *data)
{
    const char *file = ((const Python *)data)->file;
    g_autoptr(BcInterpreter) interpreter = interpreter_in(file);
    g_auto(GStrv) lines =
        fixture_run("sh", "-c",
                    "objdump -d --no-show-raw-insn \"$0\" | "
                    "grep -E '(call|bl)\\s.*<pthread_(mutex_lock|cond_(timed)?wait)@plt>'",
                    file, NULL);
    for (char **line = lines; *line; line++)
        g_assert_true(bc_interpreter_awaits_gil_at(interpreter, parse_line(*line).address + 3));
    g_assert_cmpuint(count_waits(interpreter, fixture_section(file, ".text")), ==,
                     g_strv_length(lines));
}

int main(int argc, char **argv)
{
    pythons_init(&argc, &argv);
    pythons_add_tests("/landmarks/evaluator", PYTHON_FILES, real_evaluator_is_exact);
    pythons_add_tests("/landmarks/branches", PYTHON_PROGRAMS, branches_agree_with_disassembler);
    pythons_add_tests("/landmarks/gil", PYTHON_FILES, each_gil_function_has_its_waits);
    static const Python installed = {.file = "/usr/bin/python3"};
    g_test_add_data_func("/landmarks/gil-exactly", &installed, waits_agree_with_disassembler);
    g_test_add_func("/landmarks/split-evaluator", split_evaluator_is_whole);
    fixture_add_tests("/landmarks/only-the-gil", only_the_gil_is_awaited, "x86_64", "aarch64",
                      NULL);
    return g_test_run();
}
