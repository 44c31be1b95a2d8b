/* The end of what a program wrote to a terminal, as text that is fit to show. Escape sequences are
 * dropped, a carriage return starts its line again, and invalid bytes become \xNN. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define BC_TRANSCRIPT_MOST_BYTES 131072
#define BC_TRANSCRIPT_MOST_LINES 2000

typedef struct BcTranscript BcTranscript;

BcTranscript *bc_transcript_new(void);
void bc_transcript_free(BcTranscript *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcTranscript, bc_transcript_free)

/* The bytes may end anywhere, even within a character or a sequence. */
void bc_transcript_feed(BcTranscript *self, const char *bytes, size_t length);

/* The finished lines that are kept, and how much text came before them. */
const char *bc_transcript_lines(const BcTranscript *self);
uint64_t bc_transcript_dropped_bytes(const BcTranscript *self);

/* The line that is still being written. Use g_free(). */
char *bc_transcript_open_line(const BcTranscript *self);
