#include "target/python/versions/interpreter.h"

BcInterpreter *bc_interpreter_find(BcBinary *binary, GError **error)
{
    return NULL;
}

void bc_interpreter_free(BcInterpreter *self)
{
    g_free(self);
}

struct bc_python_process bc_interpreter_place(const BcInterpreter *self, uint64_t bias)
{
    return (struct bc_python_process){0};
}

bool bc_interpreter_evaluates_at(const BcInterpreter *self, uint64_t address)
{
    return false;
}

bool bc_interpreter_awaits_gil_at(const BcInterpreter *self, uint64_t address)
{
    return false;
}
