/* Frames between a client and `bpfcollect serve`, over two byte streams.
 *
 * A frame is a magic word, a type and a length, 32 bits each and little-endian, and then its bytes.
 * A server's frames are short enough to be written at once, so text from a login script's leftover
 * jobs can only fall between them, where it is skipped.
 *
 * Sending never waits: a thread writes, and gives the report and all else equal turns. With nothing
 * to send it sends heartbeats, so that either side can tell a dead link from a quiet one. */
#pragma once

#include <glib.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts the lines that a target sends before the frames, among whatever a login prints. */
#define BC_LINK_MARK "@bpfcollect:"

/* The last of those lines. Its number changes with any frame's layout. */
#define BC_LINK_GREETING "serving " BC_VERSION " 2"

/* How much of a stream is worth reading at once, and the most of it that one frame holds. */
#define BC_LINK_BLOCK_BYTES (32U << 10)
#define BC_LINK_PIECE_BYTES (PIPE_BUF - 3 * sizeof(uint32_t))

/* Input that the command has not yet taken. More would hold up the frames behind it. */
#define BC_LINK_INPUT_WINDOW_BYTES (256U << 10)

typedef enum {
    BC_FRAME_HEARTBEAT,
    BC_FRAME_CALL,     /* to the server: a BcCallHead, then words that each end with a NUL */
    BC_FRAME_SIGNAL,   /* to the server: its number, as an int32_t */
    BC_FRAME_INPUT,    /* to the server: the command's standard input; empty at its end */
    BC_FRAME_TAKEN,    /* how many bytes of it are gone, as an int32_t */
    BC_FRAME_REPORT,   /* of these three, an empty one to the server says that nobody reads it */
    BC_FRAME_OUTPUT,   /* the command's standard output */
    BC_FRAME_ERRORS,   /* its standard error, and the collector's */
    BC_FRAME_TERMINAL, /* the command has one, which echoes and edits the input */
    BC_FRAME_BULLETIN, /* see bulletin.h */
    BC_FRAME_EXIT,     /* the last: the collector's wait status, as an int32_t */
    BC_N_FRAME_TYPES,
} BcFrameType;

/* The words after it are the client's own name, its command and that command's arguments. */
typedef struct {
    int64_t timeout_ns;
    uint8_t shows_on_terminal;
    uint8_t reads_terminal;
    uint16_t rows;
    uint32_t columns;
} BcCallHead;

typedef struct {
    BcFrameType type;
    const uint8_t *data; /* good until the next read */
    size_t bytes;
} BcLinkFrame;

typedef struct BcLink BcLink;

/* The descriptors stay the caller's, and are made non-blocking. */
BcLink *bc_link_new(int in_fd, int out_fd);

/* Starts the thread, so fork first. */
void bc_link_start_sending(BcLink *self);

/* Drops what is not yet sent. */
void bc_link_free(BcLink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcLink, bc_link_free)

void bc_link_send(BcLink *self, BcFrameType type, const void *data, size_t bytes);
void bc_link_send_number(BcLink *self, BcFrameType type, int32_t number);

/* What is not yet written: of the report, or else of all other frames. */
size_t bc_link_backlog_bytes(BcLink *self, bool of_report);

/* Takes in what has arrived. Returns false once the other side is gone, or has been silent for
 * `timeout_ns`. */
bool bc_link_read(BcLink *self, int64_t timeout_ns);

/* After a read, gives each whole frame in turn. */
bool bc_link_next(BcLink *self, BcLinkFrame *frame);

/* Why the last read failed, in a few words. */
const char *bc_link_fault(const BcLink *self);

int32_t bc_link_number_in(const BcLinkFrame *frame);
