/* The notes that say why a process's generated code lacks names, and what would give them. */
#pragma once

#include "common/format/catalog.h"
#include "target/jit/process-code.h"

#define BC_V8_INTERPRETER "Builtin:InterpreterEntryTrampoline"

typedef enum {
    BC_RUNTIME_OTHER,
    BC_RUNTIME_NODE,
    BC_RUNTIME_JAVA,
    BC_RUNTIME_DOTNET,
} BcRuntime;

/* Of one process. */
typedef struct {
    uint64_t all;
    uint64_t in_code;     /* whose innermost user frame is generated code */
    uint64_t under_code;  /* which have such a frame anywhere */
    uint64_t interpreted; /* which have a frame of V8's interpreter, in place of a function */
} BcJitSamples;

/* The runtime that a process is, if it maps that file. */
BcRuntime bc_runtime_of_file(const char *path);

/* Call it when no more will be read. Returns false where there is nothing to say; otherwise free
 * `*text`. */
bool bc_jit_advise(const char *process_name, BcRuntime runtime, const BcJitSamples *samples,
                   const BcProcessCode *code, char **text, const char **fix);
