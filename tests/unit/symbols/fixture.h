/* The built fixtures, scratch copies of them, and what binutils says about them. All text that is
 * returned is interned, and needs no freeing. Anything that fails, fails the test. */
#pragma once

#include "common/base/error.h"
#include "common/symbols/binary.h"

typedef struct {
    uint64_t start;
    uint64_t bytes;
    const char *name;
} FixtureSymbol;

/* In place of g_test_init(). */
void fixture_init(int *argc, char ***argv);

/* An absolute `name` is returned as it is, here and wherever a fixture is named below. */
const char *fixture_path(const char *name);
const char *fixture_source_path(const char *name);

/* A path in the running test's own scratch folder, whose parents are made. */
const char *fixture_scratch(const char *path);

/* Return the scratch path. Writing over a file keeps its inode. */
const char *fixture_write(const char *path, const void *data, size_t bytes);
const char *fixture_copy(const char *name, const char *path);

GBytes *fixture_read(const char *name);
BcBinary *fixture_open(const char *name);

/* Runs a command given as words, ending with NULL, and returns the lines of its output. */
char **fixture_run(const char *program, ...) G_GNUC_NULL_TERMINATED;

/* From nm: the code symbols, of FixtureSymbol. `option` is one more for nm. */
GArray *fixture_symbols(const char *name, const char *option);
FixtureSymbol fixture_symbol(const char *name, const char *symbol_name);

/* From readelf. */
const char *fixture_build_id(const char *name);
FixtureSymbol fixture_section(const char *name, const char *section_name);

/* The function's name at `address`, "(unnamed)" for only an extent, or "(nothing)". */
const char *fixture_name_at(BcBinary *binary, uint64_t address);

/* The whole answer as text, for comparing two. */
const char *fixture_describe(BcBinary *binary, uint64_t address);

/* `binary` answers as the fixture `name` does, all over that one's .text. */
void fixture_assert_same_answers(BcBinary *binary, const char *name);

/* Adds the test PATH/NAME for each name, which ends with NULL. */
void fixture_add_tests(const char *path, GTestDataFunc test, ...) G_GNUC_NULL_TERMINATED;
