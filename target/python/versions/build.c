#include "target/python/versions/build.h"

#include "target/python/versions/instructions.h"
#include "target/python/versions/layouts.h"

#include <string.h>

#define SUPPORTED "\n  Python frames need a final release of CPython 3.6 to 3.13, with the GIL"

#define FINAL_RELEASE 0xf
#define TYPE_BASICSIZE_AT 32 /* in a PyTypeObject */
#define SMALL_FUNCTION_BYTES 1024
#define VERSION_TEXT_BYTES 12

/* The words of _Py_DebugOffsets, with which _PyRuntime starts in 3.13. */
#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_WORDS 44
#define DEBUG_FREE_THREADED 2
#define DEBUG_FIELD(word, field)                       \
    {                                                  \
        word, offsetof(struct bc_python_layout, field) \
    }

static const struct {
    uint8_t word;
    uint8_t field_at;
} debug_fields[] = {
    DEBUG_FIELD(5, runtime_interpreters_head),
    DEBUG_FIELD(8, interpreter_next),
    DEBUG_FIELD(9, interpreter_threads_head),
    DEBUG_FIELD(14, interpreter_gil),
    DEBUG_FIELD(21, thread_next),
    DEBUG_FIELD(22, thread_interpreter),
    DEBUG_FIELD(23, thread_frame),
    DEBUG_FIELD(24, thread_id),
    DEBUG_FIELD(25, thread_native_id),
    DEBUG_FIELD(29, frame_previous),
    DEBUG_FIELD(30, frame_code),
    DEBUG_FIELD(31, frame_instruction),
    DEBUG_FIELD(33, frame_owner),
    DEBUG_FIELD(35, code_filename),
    DEBUG_FIELD(36, code_name),
    DEBUG_FIELD(38, code_line_table),
    DEBUG_FIELD(39, code_first_line),
    DEBUG_FIELD(43, code_instructions),
};

/* Py_Version came with 3.11. Before it, each version has an export that the last one lacks. */
static const struct {
    const char *symbol;
    unsigned minor;
} novelties[] = {
    {"Py_NewRef", 10}, {"PyFrame_GetCode", 9}, {"PyConfig_Clear", 8}, {"_PyRuntime", 7}};

static bool exports(const BcDynamicSymbols *symbols, const char *name)
{
    GElf_Sym symbol;
    return bc_dynamic_symbols_find(symbols, name, &symbol);
}

/* All 0 if there is none. */
static GElf_Sym export_named(const BcDynamicSymbols *symbols, const char *name)
{
    GElf_Sym symbol;
    return bc_dynamic_symbols_find(symbols, name, &symbol) ? symbol : (GElf_Sym){0};
}

/* Only functions count: a program that embeds Python may define copies of its variables. */
bool bc_python_build_recognise(const BcDynamicSymbols *symbols, GError **error)
{
    if (!exports(symbols, "PyEval_EvalFrameEx")) {
        if (exports(symbols, "pypy_main_startup"))
            bc_fail(error, BC_ERROR_FOREIGN, "it is PyPy" SUPPORTED);
        return false;
    }
    if (!exports(symbols, "_PyEval_EvalFrameDefault"))
        return bc_fail(error, BC_ERROR_FOREIGN, "it is older than Python 3.6" SUPPORTED);
    const GElf_Ehdr *header = bc_elf_file_header(symbols->file);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
        (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64))
        return bc_fail(error, BC_ERROR_FOREIGN,
                       "it is not built for x86-64 or ARM64\n  use a 64-bit Python");
    return true;
}

/* The walk borrows `code`, and is empty if the function cannot be read. */
static BcInstructions walk_export(const BcDynamicSymbols *symbols, const char *name,
                                  uint8_t code[SMALL_FUNCTION_BYTES])
{
    GElf_Sym function = export_named(symbols, name);
    size_t bytes = MIN(function.st_size, SMALL_FUNCTION_BYTES);
    return (BcInstructions){
        .machine = bc_elf_file_header(symbols->file)->e_machine,
        .code = code,
        .bytes = bc_dynamic_symbols_read(symbols, function.st_value, code, bytes) ? bytes : 0,
        .address = function.st_value,
    };
}

/* Py_GetVersion() formats a constant such as "3.9.0b1". */
static bool says_prerelease(const BcDynamicSymbols *symbols, unsigned minor)
{
    g_autofree char *first = g_strdup_printf("3.%u.0", minor);
    uint8_t code[SMALL_FUNCTION_BYTES];
    BcInstructions walk = walk_export(symbols, "Py_GetVersion", code);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        char text[VERSION_TEXT_BYTES + 1] = {0};
        if (step.kind == BC_INSTRUCTION_ADDRESS &&
            bc_dynamic_symbols_read(symbols, step.target, text, VERSION_TEXT_BYTES) &&
            g_str_has_prefix(text, first) && g_ascii_isalpha(text[strlen(first)]))
            return true;
    }
    return false;
}

/* As PY_VERSION_HEX. Before 3.11 the micro version is left 0. */
static uint32_t read_version(const BcDynamicSymbols *symbols)
{
    GElf_Sym constant;
    uint32_t version;
    if (bc_dynamic_symbols_find(symbols, "Py_Version", &constant))
        return bc_dynamic_symbols_read(symbols, constant.st_value, &version, 4) ? version : 0;
    unsigned minor = BC_PYTHON_OLDEST_MINOR;
    for (size_t i = 0; i < G_N_ELEMENTS(novelties); i++) {
        if (novelties[i].minor > minor && exports(symbols, novelties[i].symbol))
            minor = novelties[i].minor;
    }
    return 3 << 24 | minor << 16 | (says_prerelease(symbols, minor) ? 0 : FINAL_RELEASE << 4);
}

static const BcPythonRelease *find_release(uint32_t version, GError **error)
{
    unsigned major = version >> 24;
    unsigned minor = version >> 16 & 0xff;
    const BcPythonRelease *release = major == 3 ? bc_python_release(minor) : NULL;
    if (!release) {
        bc_fail(error, BC_ERROR_NEWER, "Python %u.%u is unknown to this release" SUPPORTED, major,
                minor);
        return NULL;
    }
    /* The layout is frozen by the first release, 3.N.0. */
    bool is_first = (version >> 8 & 0xff) == 0;
    if (is_first && (version >> 4 & 0xf) != FINAL_RELEASE) {
        bc_fail(error, BC_ERROR_FOREIGN, "it is a pre-release of Python 3.%u" SUPPORTED, minor);
        return NULL;
    }
    return release;
}

static bool type_has_size(const BcDynamicSymbols *symbols, const char *name, uint64_t expected)
{
    GElf_Sym type;
    uint64_t bytes;
    return bc_dynamic_symbols_find(symbols, name, &type) &&
           bc_dynamic_symbols_read(symbols, type.st_value + TYPE_BASICSIZE_AT, &bytes,
                                   sizeof bytes) &&
           bytes == expected;
}

static bool fail_as_unusual(unsigned minor, GError **error)
{
    return bc_fail(error, BC_ERROR_FOREIGN,
                   "this build of Python 3.%u has an unknown layout\n"
                   "  use an unpatched build, without --with-trace-refs",
                   minor);
}

static bool check_debug_offsets(const BcDynamicSymbols *symbols,
                                const struct bc_python_process *python, GError **error)
{
    uint64_t words[DEBUG_WORDS];
    if (!bc_dynamic_symbols_read(symbols, python->runtime, words, sizeof words) ||
        memcmp(words, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) != 0)
        return fail_as_unusual(python->layout.minor, error);
    if (words[DEBUG_FREE_THREADED])
        return bc_fail(error, BC_ERROR_FOREIGN, "it is a free-threaded build" SUPPORTED);
    for (size_t i = 0; i < G_N_ELEMENTS(debug_fields); i++) {
        uint16_t ours;
        memcpy(&ours, (const char *)&python->layout + debug_fields[i].field_at, sizeof ours);
        if (words[debug_fields[i].word] != ours)
            return fail_as_unusual(python->layout.minor, error);
    }
    return true;
}

/* The variable is static, and PyInterpreterState_Head() does nothing but load it. */
static uint64_t find_interp_head(const BcDynamicSymbols *symbols)
{
    uint64_t found = 0;
    unsigned n_loads = 0;
    uint8_t code[SMALL_FUNCTION_BYTES];
    BcInstructions walk = walk_export(symbols, "PyInterpreterState_Head", code);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        if (step.kind == BC_INSTRUCTION_LOAD) {
            found = step.target;
            n_loads++;
        }
    }
    return n_loads == 1 ? found : 0;
}

bool bc_python_build_describe(const BcDynamicSymbols *symbols, struct bc_python_process *python,
                              GError **error)
{
    const BcPythonRelease *release = find_release(read_version(symbols), error);
    if (!release)
        return false;
    unsigned minor = release->layout.minor;
    GElf_Sym runtime = export_named(symbols, "_PyRuntime");
    *python = (struct bc_python_process){
        .layout = bc_python_release_layout(release, runtime.st_size),
        .runtime = minor == 6 ? find_interp_head(symbols) : runtime.st_value,
        .current_thread = minor == 6 ? export_named(symbols, "_PyThreadState_Current").st_value : 0,
        .code_type = export_named(symbols, "PyCode_Type").st_value,
    };
    if (minor >= 13 && !check_debug_offsets(symbols, python, error))
        return false;
    if (!python->runtime || !type_has_size(symbols, "PyCode_Type", release->code_bytes) ||
        !type_has_size(symbols, "PyFrame_Type", release->frame_bytes) ||
        !type_has_size(symbols, "PyUnicode_Type", release->string_bytes))
        return fail_as_unusual(minor, error);
    return true;
}
