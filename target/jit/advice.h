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
    uint64_t unnamed;     /* of `in_code`, those where it has no name */
    uint64_t after_map;   /* of `under_code`, those after the snapshot of `map_ns` */
    int64_t map_ns;
    bool has_named_interpreted; /* some function has its own copy of V8's interpreter */
    bool may_skip_frames;
} BcJitSamples;

/* The runtime that a process is, if it maps that file. */
BcRuntime bc_runtime_of_file(const char *path);

/* Whether a live process's options leave its generated code without frame pointers. */
bool bc_runtime_may_skip_frames(BcRuntime runtime, const BcProcessRow *process);

/* Call it when no more will be read. Returns false where there is nothing to say; otherwise free
 * `*text`. */
bool bc_jit_advise(const char *process_name, BcRuntime runtime, const BcJitSamples *samples,
                   const BcProcessCode *code, char **text, const char **fix);
