/* How a recording is going, for whoever drives it: as lines of JSON for --progress-fd, and as
 * packets from a served collector to its client. */
#pragma once

#include "target/record/recorder.h"

typedef enum {
    BC_STAGE_NONE,
    BC_STAGE_CONNECT,
    BC_STAGE_LOG_IN,
    BC_STAGE_COPY,
    BC_STAGE_START,
    BC_STAGE_PERMISSION,
} BcStage;

/* Users know them as steps. NULL for none. */
const char *bc_stage_name(BcStage stage);

typedef enum {
    BC_BULLETIN_STAGE,
    BC_BULLETIN_RECORDING,
    BC_BULLETIN_FINISHING,
    BC_BULLETIN_ENDED,
} BcBulletinKind;

typedef struct {
    uint32_t kind;
    uint32_t stage; /* that begins, or at the end that failed */
    int64_t elapsed_ns;
    uint64_t bytes;
    BcRecorderTotals events; /* before the end, only `lost` */
    uint64_t is_complete;

    const char *message; /* at the end, the error or NULL */
    const char *report;  /* at the end, or NULL. A packet leaves it out */
} BcBulletin;

typedef struct {
    int fd; /* or -1, where nobody listens */
    bool sends_packets;
    int64_t due_us;
} BcHerald;

/* For --progress-fd, or -1. The command does not inherit it. */
bool bc_herald_init(BcHerald *self, int64_t fd, GError **error);

void bc_herald_tell(BcHerald *self, const BcBulletin *bulletin);

/* For those that repeat: true a few times a second, unless the listener has fallen behind. */
bool bc_herald_is_due(BcHerald *self);

/* Its message points into `packet`. */
bool bc_bulletin_unpack(BcBulletin *self, const uint8_t *packet, size_t bytes);
