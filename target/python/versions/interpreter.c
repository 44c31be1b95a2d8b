#include "target/python/versions/interpreter.h"

#include "target/python/versions/build.h"
#include "target/python/versions/gil-waits.h"

struct BcInterpreter {
    struct bc_python_process python; /* with the file's addresses */
    BcRangeIndex *evaluator;
    BcRangeIndex *gil_waits;
};

static BcRangeIndex *find_evaluator(const BcDynamicSymbols *symbols, const BcMachineCode *code)
{
    BcRangeIndex *index = bc_range_index_new();
    GElf_Sym symbol;
    if (bc_dynamic_symbols_find(symbols, "_PyEval_EvalFrameDefault", &symbol)) {
        BcRange entry = {.start = symbol.st_value, .bytes = (uint32_t)symbol.st_size};
        g_autoptr(GArray) parts = bc_machine_code_parts(code, entry);
        for (unsigned i = 0; i < parts->len; i++) {
            const BcRange *part = &g_array_index(parts, BcRange, i);
            bc_range_index_add(index, part->start, part->bytes, 0, 0);
        }
    }
    bc_range_index_seal(index);
    return index;
}

BcInterpreter *bc_interpreter_find(BcBinary *binary, GError **error)
{
    BcElfFile *file = bc_binary_file(binary);
    BcDynamicSymbols symbols;
    if (!bc_dynamic_symbols_init(&symbols, file) || !bc_python_build_recognise(&symbols, error))
        return NULL;

    g_autoptr(BcMachineCode) code = bc_machine_code_load(file);
    if (!code) {
        bc_fail(error, BC_ERROR_DAMAGED, "its code is cut short, or too large to search");
        return NULL;
    }
    g_autoptr(BcInterpreter) self = g_new0(BcInterpreter, 1);
    if (!bc_python_build_describe(&symbols, code, &self->python, error))
        return NULL;
    self->evaluator = find_evaluator(&symbols, code);
    self->gil_waits = bc_gil_waits_find(&symbols, code);
    if (!bc_elf_file_is_unchanged(file)) {
        bc_fail(error, BC_ERROR_DAMAGED, "it was rewritten in place while in use");
        return NULL;
    }
    return g_steal_pointer(&self);
}

void bc_interpreter_free(BcInterpreter *self)
{
    if (!self)
        return;
    bc_range_index_free(self->evaluator);
    bc_range_index_free(self->gil_waits);
    g_free(self);
}

struct bc_python_process bc_interpreter_place(const BcInterpreter *self, uint64_t bias)
{
    struct bc_python_process python = self->python;
    python.runtime += bias;
    python.code_type += bias;
    if (python.current_thread)
        python.current_thread += bias;
    return python;
}

static void follow_copy(const BcDynamicSymbols *symbols, const char *name, uint64_t bias,
                        __u64 *address)
{
    GElf_Sym copy;
    if (bc_dynamic_symbols_find(symbols, name, &copy))
        *address = copy.st_value + bias;
}

void bc_interpreter_follow_copies(BcBinary *program, uint64_t bias,
                                  struct bc_python_process *python)
{
    BcDynamicSymbols symbols;
    if (!bc_dynamic_symbols_init(&symbols, bc_binary_file(program)))
        return;
    follow_copy(&symbols, "PyCode_Type", bias, &python->code_type);
    if (python->current_thread)
        follow_copy(&symbols, "_PyThreadState_Current", bias, &python->current_thread);
    else
        follow_copy(&symbols, "_PyRuntime", bias, &python->runtime);
}

bool bc_interpreter_evaluates_at(const BcInterpreter *self, uint64_t address)
{
    return bc_range_index_find(self->evaluator, address);
}

bool bc_interpreter_awaits_gil_at(const BcInterpreter *self, uint64_t address)
{
    return bc_range_index_find(self->gil_waits, address);
}
