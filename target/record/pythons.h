/* Which recorded processes have a CPython in them. It tells the source, which then reads their
 * Python frames. */
#pragma once

#include "target/python/versions/interpreter.h"
#include "target/record/roster.h"
#include "target/stream/live-source.h"

typedef struct BcPythons BcPythons;

/* All three must outlive it. */
BcPythons *bc_pythons_new(BcCatalog *catalog, BcModules *modules, const BcLiveSource *source);
void bc_pythons_free(BcPythons *self);

/* The calls below happen at this time. Before the first, they happen at the present. */
void bc_pythons_advance(BcPythons *self, int64_t time_ns);

void bc_pythons_add_mapping(BcPythons *self, BcLiveProcess *process, const BcMapping *mapping);
void bc_pythons_fork(BcPythons *self, BcLiveProcess *child, const BcLiveProcess *parent);

/* At an exec, and at the process's end. */
void bc_pythons_drop(BcPythons *self, BcLiveProcess *process);

/* NULL for a process that has none that can be read. */
const BcInterpreter *bc_pythons_interpreter(const BcPythons *self, const BcLiveProcess *process);
