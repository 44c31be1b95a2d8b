/* All that is known of the code that one process generated, from one exec or fork to its end: its
 * perf map, its jitdump, and what it inherited. */
#pragma once

#include "target/jit/code-file.h"
#include "target/jit/map-finder.h"

typedef struct BcProcessCode BcProcessCode;

typedef struct {
    const BcCodeFile *file;
    const BcPiece *piece; /* NULL where the code is not known; valid until more is read */
    bool is_in_doubt;     /* it is not known because there are several candidates */
    bool is_final;        /* nothing that is still to be written can change it */
    bool awaits_dump;     /* only a jitdump that lags can say for certain */
} BcCodeAnswer;

/* `parent` is NULL unless it was forked, at `born_ns`, from a process that had code. */
BcProcessCode *bc_process_code_new(const BcJitOwner *owner, int64_t born_ns, BcProcessCode *parent);
void bc_process_code_unref(BcProcessCode *self);

/* See bc_code_file_expect_snapshots(). */
void bc_process_code_expect_snapshots(BcProcessCode *self);
bool bc_process_code_writes_snapshots(const BcProcessCode *self);

/* Takes `fd`. */
void bc_process_code_set_dump(BcProcessCode *self, int fd);

/* Looks at the files, and from time to time for the map. Then it reads a little. */
void bc_process_code_refresh(BcProcessCode *self, BcMoment now);

/* Takes the last look. `ended_ns` is INT64_MAX if only the capture has ended. */
void bc_process_code_end(BcProcessCode *self, BcMoment now, int64_t ended_ns);

/* Reads a little more. Returns whether there was anything to read. */
bool bc_process_code_read_some(BcProcessCode *self);

int64_t bc_process_code_looked_ns(const BcProcessCode *self);

/* It grows whenever an answer may have changed. */
uint64_t bc_process_code_revision(const BcProcessCode *self);

/* With `was_replaced`, the code is known to have been overwritten since, so a later listing that
 * has no time is not its own. */
BcCodeAnswer bc_process_code_find(const BcProcessCode *self, uint64_t address, BcSpan during,
                                  bool was_replaced);

/* NULL where it has no such file. */
BcCodeFile *bc_process_code_file(const BcProcessCode *self, BcCodeFormat format);

/* Whether its own files, or those that it inherited, list anything. */
bool bc_process_code_is_listed(const BcProcessCode *self);

BcMapOutcome bc_process_code_map_outcome(const BcProcessCode *self, const char **path);
