/* Runs the real bpfcollect from a shell script, in which `bc` is the program and "$1" a report. */
#pragma once

#include "tests/unit/fixture.h"

#include <json-glib/json-glib.h>

typedef struct {
    int status;
    char *out;
    char *err;
} Run;

Run run(const char *script, const char *report);
void run_clear(Run *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

void assert_prints(const char *script, const char *report, const char *expected);
void assert_fails(const char *script, const char *report, int status, const char *words);

JsonNode *run_json(const char *script, const char *report);

/* `expected` is every match of a JSONPath, as a compact array with ' for ". */
void assert_json(JsonNode *root, const char *path, const char *expected);
