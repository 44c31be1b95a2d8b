/* What the Python cases share. Each is played with one interpreter on one back end, and compares
 * the report "r" with the stacks that the workload printed of itself. */
#pragma once

#include "tests/integration/cases/wait-list.h"

typedef struct {
    const char *python; /* its path */
    unsigned minor;
    const char *backend;
    char *name;
} BcSetting;

#define BC_ADD_PYTHON_CASE(function, setting) \
    BC_ADD_VARIANT("/python", function, (setting)->name, setting)

void bc_add_sample_cases(const BcSetting *setting);
void bc_add_wait_cases(const BcSetting *setting);
void bc_add_place_cases(const BcSetting *setting);
void bc_add_unknown_version_cases(const BcSetting *setting);

/* Patterns for the Python frame of a function, and for any native frames between two others. */
#define BC_PY(function) function " \\([^;]+:\\d+\\)"
#define BC_NATIVE "(;[^;]*[^;)])*;"

bool bc_setting_is(const BcSetting *self, const char *backend);

/* Copies the workloads into the sandbox, and returns the start of a command that records at 999 Hz,
 * so that a sample stands for a millisecond. It lasts until the next call. */
const char *bc_setting_prepare(const BcSetting *self);

/* Records the interpreter with those arguments. */
BcProcess *bc_setting_record(const BcSetting *self, const char *arguments);

/* Whether the Python frames of a folded stack, up to any `spin`, are a stack that it printed. */
bool bc_was_told(const BcProcess *workload, const char *stack);

/* Checks that the samples in `spin` stand for most of that time, and have the stacks that it
 * printed, lines included. Returns all the samples. */
BcStacks *bc_assert_told_samples(const BcSetting *self, const BcProcess *workload, int64_t spun_ms);

/* Of the samples in `spin`, those below the function are that share, within 3 points. */
void bc_assert_share(const BcStacks *samples, const char *function, double percent);

/* Whether a note of the report matches. */
bool bc_has_note(const char *pattern);
