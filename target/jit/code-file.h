/* Follows a perf map or a jitdump file while its process writes it.
 *
 * A jitdump record has its time. Of a map's line we know only that it came between two looks, or
 * since the start if the writer holds text back: the file is then missing, empty or ends mid-line.
 * Labels and lines stay in the file until they are asked for. */
#pragma once

#include "target/jit/code-index.h"
#include "target/jit/label.h"
#include "target/jit/moment.h"

typedef enum {
    BC_CODE_FILE_MAP,
    BC_CODE_FILE_DUMP,
} BcCodeFormat;

typedef enum {
    BC_CODE_FILE_SOUND,
    BC_CODE_FILE_STALE,     /* all of it was written before the process began */
    BC_CODE_FILE_TOO_LARGE, /* only the newest of it is known */
    BC_CODE_FILE_DAMAGED,
} BcCodeFileFault;

typedef struct BcCodeFile BcCodeFile;

/* Takes `fd`. The process began at `born_ns`. */
BcCodeFile *bc_code_file_new(int fd, BcCodeFormat format, int64_t born_ns);
void bc_code_file_free(BcCodeFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCodeFile, bc_code_file_free)

/* The map is written all at once, on demand. It tells neither when its code came to be nor what
 * came afterwards. */
void bc_code_file_expect_snapshots(BcCodeFile *self);

bool bc_code_file_is_same(const BcCodeFile *self, int fd);

/* Notices what has been written, unless that was after `ended_ns` and so by another process. It
 * reads none of it, and does nothing while there is a backlog. */
void bc_code_file_look(BcCodeFile *self, BcMoment now, int64_t ended_ns);

bool bc_code_file_has_backlog(const BcCodeFile *self);

/* Reads some of the backlog, in about a millisecond. */
void bc_code_file_read_some(BcCodeFile *self);

/* All code from before this time has been read. */
int64_t bc_code_file_complete_ns(const BcCodeFile *self);

/* Whether the writer seems to hold some of it back. */
bool bc_code_file_is_behind(const BcCodeFile *self);

BcCodeFileFault bc_code_file_fault(const BcCodeFile *self);
size_t bc_code_file_count(const BcCodeFile *self);

/* Forgets the older half of its pieces. */
void bc_code_file_shrink(BcCodeFile *self);

/* As bc_code_index_find(). While there is a backlog, all is in doubt. */
const BcPiece *bc_code_file_find(const BcCodeFile *self, uint64_t address, BcSpan during,
                                 bool *is_in_doubt);

/* It has no function if the file has been overwritten. */
BcJitName bc_code_file_name(const BcCodeFile *self, const BcPiece *piece, uint64_t address);
