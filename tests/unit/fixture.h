/* Reports in temporary files, and the tools to take them apart. */
#pragma once

#include "common/format/writer.h"
#include "common/model/report.h"

/* A file that is removed when it goes out of scope. */
typedef char *TempFile;
TempFile temp_file_new(const void *data, size_t bytes);
void temp_file_free(TempFile path);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(TempFile, temp_file_free, NULL)

/* A report that is being written to memory. It samples at 1,000 Hz and has three modules. */
typedef struct {
    int fd;
    BcSink *sink;
    BcWriter *writer;
    BcCatalog *catalog;
} Recording;

enum {
    MODULE_PROGRAM = 1,
    MODULE_LIBRARY,
    MODULE_KERNEL
};

/* `fd` is -1 for memory. */
Recording recording_start(int fd, const BcWriterLimits *limits);

/* Call bc_writer_finish() first. Closes the file, and returns its bytes if it can seek. */
GByteArray *recording_close(Recording *self);

/* Adds a process with one thread of the same id and name. */
uint32_t recording_add_thread(Recording *self, uint32_t tid, const char *name, uint32_t flags);

/* A stack of named functions, from "main;work;read_[k]". Those with pthread_ are the library's. */
uint32_t recording_add_stack(Recording *self, const char *path);

BcReport *open_bytes(const void *data, size_t bytes, GError **error);

/* The same, and it must open. */
BcReport *open_report(const GByteArray *file);

typedef struct {
    BcChunkHeader header;
    size_t start;
    size_t end;
} Chunk;

/* The Chunk of an undamaged file. */
GArray *list_chunks(const GByteArray *file);

uint32_t find_thread(const BcReport *report, uint32_t tid);
bool has_notice(const BcReport *report, const char *words);

/* The frames of a stack as in a folded line. Use g_free(). */
char *stack_text(const BcReport *report, uint32_t stack);

#define assert_contains(text, words) \
    g_assert_cmpstr(strstr(text, words) ? (words) : (text), ==, words)
