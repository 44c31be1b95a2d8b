/* Builds stand-in.c.in into the running test's scratch folder. */
#pragma once

#define STAND_IN_3_6 "-DMINOR=6 -DSIZES=144,384,80"
#define STAND_IN_3_7 "-DMINOR=7 -DSIZES=144,368,80"
#define STAND_IN_3_9 "-DMINOR=9 -DSIZES=176,368,80"

/* `machine` is as "aarch64", and `options` are clang's. Returns the path, which is interned. */
const char *stand_in_build(const char *machine, const char *options);

/* A copy of any file with no symbols but the dynamic ones, and no debug information. */
const char *stripped_copy(const char *file);
