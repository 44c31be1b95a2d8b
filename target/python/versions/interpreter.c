#include "target/python/versions/interpreter.h"

#include "target/python/versions/build.h"
#include "target/python/versions/gil-waits.h"

/* No frames are read until bc_interpreter_find() returns, so the search of the code comes later. */
typedef struct {
    gsize is_ready;
    BcBinary *binary; /* until then */
    BcRangeIndex *evaluator_parts;
    BcRangeIndex *gil_waits; /* both are NULL if the code cannot be read */
} Landmarks;

struct BcInterpreter {
    struct bc_python_process python; /* with the file's addresses */
    BcRange evaluator;
    Landmarks *landmarks;
};

static BcRangeIndex *find_parts(const BcMachineCode *code, BcRange function)
{
    BcRangeIndex *index = bc_range_index_new();
    g_autoptr(GArray) parts = bc_machine_code_parts(code, function);
    for (unsigned i = 0; i < parts->len; i++) {
        const BcRange *part = &g_array_index(parts, BcRange, i);
        bc_range_index_add(index, part->start, part->bytes, 0, 0);
    }
    bc_range_index_seal(index);
    return index;
}

static void search_code(Landmarks *found, BcRange evaluator)
{
    g_autoptr(BcBinary) binary = g_steal_pointer(&found->binary);
    g_autoptr(BcMachineCode) code = bc_machine_code_load(binary);
    BcDynamicSymbols symbols;
    if (!code || !bc_dynamic_symbols_init(&symbols, bc_binary_file(binary)))
        return;
    g_autoptr(BcRangeIndex) parts = find_parts(code, evaluator);
    g_autoptr(BcRangeIndex) gil_waits = bc_gil_waits_find(&symbols, code);
    if (bc_binary_is_unchanged(binary)) {
        found->evaluator_parts = g_steal_pointer(&parts);
        found->gil_waits = g_steal_pointer(&gil_waits);
    }
}

static const Landmarks *landmarks(const BcInterpreter *self)
{
    if (g_once_init_enter(&self->landmarks->is_ready)) {
        search_code(self->landmarks, self->evaluator);
        g_once_init_leave(&self->landmarks->is_ready, 1);
    }
    return self->landmarks;
}

BcInterpreter *bc_interpreter_find(BcBinary *binary, GError **error)
{
    BcDynamicSymbols symbols;
    struct bc_python_process python;
    GElf_Sym evaluator;
    if (!bc_dynamic_symbols_init(&symbols, bc_binary_file(binary)) ||
        !bc_python_build_recognise(&symbols, error) ||
        !bc_python_build_describe(&symbols, &python, error))
        return NULL;
    if (!bc_dynamic_symbols_find(&symbols, "_PyEval_EvalFrameDefault", &evaluator) ||
        !bc_binary_is_unchanged(binary)) {
        bc_fail(error, BC_ERROR_DAMAGED, "it was rewritten in place while in use");
        return NULL;
    }

    BcInterpreter *self = g_new0(BcInterpreter, 1);
    self->python = python;
    self->evaluator = (BcRange){.start = evaluator.st_value, .bytes = (uint32_t)evaluator.st_size};
    self->landmarks = g_new0(Landmarks, 1);
    self->landmarks->binary = bc_binary_ref(binary);
    return self;
}

void bc_interpreter_free(BcInterpreter *self)
{
    if (!self)
        return;
    bc_binary_unref(self->landmarks->binary);
    bc_range_index_free(self->landmarks->evaluator_parts);
    bc_range_index_free(self->landmarks->gil_waits);
    g_free(self->landmarks);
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
    if (bc_range_holds(&self->evaluator, address))
        return true;
    const BcRangeIndex *parts = landmarks(self)->evaluator_parts;
    return parts && bc_range_index_find(parts, address);
}

bool bc_interpreter_awaits_gil_at(const BcInterpreter *self, uint64_t address)
{
    const BcRangeIndex *waits = landmarks(self)->gil_waits;
    return waits && bc_range_index_find(waits, address);
}
