#include "common/symbols/python-methods.h"

BcPythonMethods *bc_python_methods_load(BcElfFile *file, const BcRangeIndex *extents)
{
    return NULL;
}

void bc_python_methods_free(BcPythonMethods *self)
{
    g_free(self);
}

const char *bc_python_methods_name(const BcPythonMethods *self, uint64_t address)
{
    return NULL;
}
