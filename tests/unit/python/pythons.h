/* The real interpreters that tests/pythons lists: with the argument --full, all of them. */
#pragma once

#include "target/python/versions/interpreter.h"
#include "tests/unit/symbols/fixture.h"

typedef struct {
    const char *command; /* NULL for one of another architecture */
    const char *file;    /* the program or the library that holds the interpreter */
    const char *prefix;  /* has include/ */
    unsigned minor;
} Python;

typedef enum {
    PYTHONS_THAT_RUN,
    PYTHON_PROGRAMS, /* also ARM64's */
    PYTHON_FILES,    /* also each one's libpython */
} PythonChoice;

/* In place of g_test_init(). */
void pythons_init(int *argc, char ***argv);
bool pythons_are_full(void);

/* Adds the test PATH/NAME for each, with a Python as its data. Those that are too new are left out,
 * and those that cannot be had are skipped. */
void pythons_add_tests(const char *path, PythonChoice choice, GTestDataFunc test);

/* The root folder of Debian 12 for ARM64, with the C library's headers. NULL if there is none. */
const char *pythons_arm64_root(void);

/* The file of a version that is later than the table, or NULL. */
const char *pythons_too_new(void);

/* It must be found. */
BcInterpreter *interpreter_in(const char *file);

/* From nm: a symbol of any kind, dynamic or not. 0 if there is none. */
uint64_t address_in(const char *file, const char *symbol);
