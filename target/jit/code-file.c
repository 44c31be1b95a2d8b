#include "target/jit/code-file.h"

#include "target/jit/jitdump.h"
#include "target/jit/perf-map.h"

#include <string.h>
#include <unistd.h>

#define BLOCK_BYTES (256 << 10)
#define MAX_MAP_BACKLOG_BYTES (UINT64_C(128) << 20)
#define MAX_DUMP_BACKLOG_BYTES (UINT64_C(2) << 30)
#define MAX_LINES_BYTES (1 << 20)
#define ENDING_BYTES 256

struct BcCodeFile {
    int fd;
    BcCodeFormat format;
    int64_t born_ns;
    BcCodeIndex *index;
    BcCodeFileFault fault;
    bool is_snapshot;

    /* The last look that found something. */
    uint64_t bytes;
    int64_t written_ns;
    uint32_t ending_hash; /* which changes if the file is written anew */
    BcSpan arrival;       /* when the code that was new then came to be */
    int64_t quiet_ns;     /* the last look before it */

    int64_t looked_ns;
    int64_t complete_ns;
    uint64_t position;
    bool has_backlog;
    bool is_mid_line; /* in a line that is being passed over */

    BcJitdumpHeader header;
    uint64_t lines_start; /* of the code that the last record of lines was for */
    uint64_t lines_position;
};

BcCodeFile *bc_code_file_new(int fd, BcCodeFormat format, int64_t born_ns)
{
    BcCodeFile *self = g_new(BcCodeFile, 1);
    *self = (BcCodeFile){
        fd, format, born_ns, bc_code_index_new(), .looked_ns = born_ns, .complete_ns = born_ns};
    return self;
}

void bc_code_file_free(BcCodeFile *self)
{
    close(self->fd);
    bc_code_index_free(self->index);
    g_free(self);
}

void bc_code_file_expect_snapshots(BcCodeFile *self)
{
    self->is_snapshot = true;
}

bool bc_code_file_is_same(const BcCodeFile *self, int fd)
{
    struct stat ours, other;
    return fstat(self->fd, &ours) == 0 && fstat(fd, &other) == 0 && ours.st_dev == other.st_dev &&
           ours.st_ino == other.st_ino;
}

static size_t read_at(const BcCodeFile *self, uint64_t position, void *to, size_t bytes)
{
    const ssize_t count = pread(self->fd, to, bytes, (off_t)position);
    return MAX(count, 0);
}

/* FNV-1a. */
static uint32_t hash_of(const char *text, size_t bytes)
{
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619;
    return hash;
}

static uint32_t hash_ending(const BcCodeFile *self)
{
    char ending[ENDING_BYTES];
    const size_t bytes = MIN(self->bytes, sizeof ending);
    return hash_of(ending, read_at(self, self->bytes - bytes, ending, bytes));
}

/* What is passed over may have replaced any code that we know. */
static void start_afresh(BcCodeFile *self, uint64_t position, BcCodeFileFault fault)
{
    bc_code_index_keep_newest(self->index, 0);
    self->position = position;
    self->fault = fault;
    self->is_mid_line = false;
    self->lines_position = 0;
}

static void bound_backlog(BcCodeFile *self)
{
    const uint64_t backlog_bytes = self->bytes - MIN(self->position, self->bytes);
    if (self->format == BC_CODE_FILE_MAP && backlog_bytes > MAX_MAP_BACKLOG_BYTES) {
        start_afresh(self, self->bytes - MAX_MAP_BACKLOG_BYTES, BC_CODE_FILE_TOO_LARGE);
        self->is_mid_line = true;
    } else if (backlog_bytes > MAX_DUMP_BACKLOG_BYTES) {
        start_afresh(self, 0, BC_CODE_FILE_DAMAGED);
    }
}

static void notice_change(BcCodeFile *self, const struct stat *file, BcSpan written, int64_t now_ns)
{
    const bool has_same_size = (uint64_t)file->st_size == self->bytes;
    if (self->bytes &&
        (hash_ending(self) != self->ending_hash || (self->is_snapshot && has_same_size)))
        start_afresh(self, 0, BC_CODE_FILE_SOUND);
    else if (has_same_size)
        return;
    self->bytes = file->st_size;
    self->ending_hash = hash_ending(self);
    self->quiet_ns = self->looked_ns;
    self->arrival = (BcSpan){self->is_snapshot ? self->born_ns : self->complete_ns,
                             CLAMP(written.end_ns, self->looked_ns, now_ns)};

    /* Some runtimes append to what an earlier process of their pid left. */
    if (self->format == BC_CODE_FILE_MAP && written.end_ns < self->born_ns)
        start_afresh(self, self->bytes, BC_CODE_FILE_STALE);
    else if (self->fault == BC_CODE_FILE_STALE)
        self->fault = BC_CODE_FILE_SOUND;
    bound_backlog(self);
    self->has_backlog = self->position < self->bytes && self->fault != BC_CODE_FILE_DAMAGED;
}

void bc_code_file_look(BcCodeFile *self, BcMoment now, int64_t ended_ns)
{
    struct stat file;
    if (self->has_backlog || fstat(self->fd, &file) != 0)
        return;
    const BcSpan written = bc_moment_last_written(now, &file);
    const int64_t written_ns = bc_moment_last_written((BcMoment){0}, &file).start_ns;
    if (written.start_ns - BC_TICK_NS > ended_ns)
        return;
    if ((uint64_t)file.st_size != self->bytes || written_ns != self->written_ns)
        notice_change(self, &file, written, now.ns);
    self->written_ns = written_ns;
    self->looked_ns = now.ns;
    if (!bc_code_file_is_behind(self))
        self->complete_ns = now.ns;
}

static BcPiece piece_for(const BcListing *listing, BcSpan born, uint64_t position)
{
    return (BcPiece){listing->start, listing->bytes, hash_of(listing->label, listing->label_bytes),
                     born, position};
}

/* These two return how much of the block they used. */
static size_t add_lines(BcCodeFile *self, const char *block, size_t bytes)
{
    size_t used = 0;
    for (const char *end; (end = memchr(block + used, '\n', bytes - used));
         used = end + 1 - block) {
        BcListing listing;
        if (!self->is_mid_line &&
            bc_perf_map_parse_line(block + used, end - block - used, &listing)) {
            const BcPiece piece = piece_for(&listing, self->arrival, self->position + used);
            bc_code_index_add(self->index, &piece);
        }
        self->is_mid_line = false;
    }
    if (used || bytes < BLOCK_BYTES)
        return used;
    self->is_mid_line = true;
    return bytes;
}

/* A time that cannot be right is from another clock, or from another time namespace. */
static BcSpan birth_of(const BcCodeFile *self, const BcJitdumpRecord *record)
{
    const bool is_timed = !self->header.counts_cycles &&
                          record->time_ns >= self->born_ns - BC_TICK_NS &&
                          record->time_ns <= self->looked_ns + BC_TICK_NS;
    return is_timed ? (BcSpan){record->time_ns, record->time_ns} : self->arrival;
}

static void add_move(BcCodeFile *self, const BcJitdumpRecord *record)
{
    bool is_in_doubt;
    const BcPiece *found = bc_code_index_find(self->index, record->old_start,
                                              (BcSpan){INT64_MAX, INT64_MAX}, &is_in_doubt);
    BcPiece piece = {record->code.start, record->code.bytes, .is_gap = true};
    if (found && found->start == record->old_start) {
        piece = *found;
        const BcPiece gap = {piece.start, piece.bytes, .born = birth_of(self, record),
                             .is_gap = true};
        bc_code_index_add(self->index, &gap);
    }
    piece.start = record->code.start;
    piece.born = birth_of(self, record);
    bc_code_index_add(self->index, &piece);
}

static void add_record(BcCodeFile *self, const BcJitdumpRecord *record, uint64_t position)
{
    if (record->kind == BC_JITDUMP_LINES) {
        self->lines_start = record->code.start;
        self->lines_position = position;
    } else if (record->kind == BC_JITDUMP_MOVE) {
        add_move(self, record);
    } else if (record->kind == BC_JITDUMP_LOAD) {
        BcPiece piece = piece_for(&record->code, birth_of(self, record), position);
        if (self->lines_position && self->lines_start == piece.start) {
            if (position - self->lines_position <= MAX_LINES_BYTES)
                piece.lines_back = position - self->lines_position;
            self->lines_position = 0;
        }
        bc_code_index_add(self->index, &piece);
    }
}

static size_t give_up(BcCodeFile *self)
{
    start_afresh(self, 0, BC_CODE_FILE_DAMAGED);
    return 0;
}

static size_t add_records(BcCodeFile *self, const char *block, size_t bytes)
{
    if (!self->position && bytes < BC_JITDUMP_HEADER_BYTES)
        return 0;
    if (!self->position)
        return bc_jitdump_parse_header(block, bytes, &self->header) ? self->header.bytes
                                                                    : give_up(self);
    size_t used = 0;
    for (BcJitdumpRecord record; used + BC_JITDUMP_HEAD_BYTES <= bytes; used += record.bytes) {
        if (!bc_jitdump_parse_record(block + used, bytes - used, &record))
            return give_up(self);
        if (self->position + used + record.bytes > self->bytes ||
            bytes - used < MIN(record.bytes, BC_JITDUMP_PREFIX_BYTES))
            break;
        add_record(self, &record, self->position + used);
    }
    return used;
}

void bc_code_file_read_some(BcCodeFile *self)
{
    if (!self->has_backlog)
        return;
    size_t bytes = MIN(self->bytes - self->position, BLOCK_BYTES);
    g_autofree char *block = g_malloc(bytes);
    bytes = read_at(self, self->position, block, bytes);
    const size_t used = self->format == BC_CODE_FILE_MAP ? add_lines(self, block, bytes)
                                                         : add_records(self, block, bytes);
    self->position += used;
    self->has_backlog = used && self->position < self->bytes;

    /* A buffer is written out when it is full, so what it holds now is newer than that. */
    if (!self->has_backlog)
        self->complete_ns = bc_code_file_is_behind(self) ? self->quiet_ns : self->looked_ns;
}

bool bc_code_file_has_backlog(const BcCodeFile *self)
{
    return self->has_backlog;
}

int64_t bc_code_file_complete_ns(const BcCodeFile *self)
{
    return self->is_snapshot ? MIN(self->complete_ns, self->arrival.end_ns) : self->complete_ns;
}

bool bc_code_file_is_behind(const BcCodeFile *self)
{
    return !self->bytes || self->position != self->bytes || self->fault == BC_CODE_FILE_STALE;
}

BcCodeFileFault bc_code_file_fault(const BcCodeFile *self)
{
    return self->fault;
}

size_t bc_code_file_count(const BcCodeFile *self)
{
    return bc_code_index_count(self->index);
}

void bc_code_file_shrink(BcCodeFile *self)
{
    bc_code_index_keep_newest(self->index, bc_code_index_count(self->index) / 2);
    self->fault = BC_CODE_FILE_TOO_LARGE;
}

const BcPiece *bc_code_file_find(const BcCodeFile *self, uint64_t address, BcSpan during,
                                 bool *is_in_doubt)
{
    *is_in_doubt = self->has_backlog;
    return *is_in_doubt ? NULL : bc_code_index_find(self->index, address, during, is_in_doubt);
}

static bool parse_listing(BcCodeFormat format, const char *text, size_t bytes, BcListing *listing)
{
    if (format == BC_CODE_FILE_MAP) {
        const char *end = memchr(text, '\n', bytes);
        return bc_perf_map_parse_line(text, end ? (size_t)(end - text) : bytes, listing);
    }
    BcJitdumpRecord record;
    if (!bc_jitdump_parse_record(text, bytes, &record))
        return false;
    *listing = record.code;
    return record.kind == BC_JITDUMP_LOAD;
}

static void add_line(const BcCodeFile *self, const BcPiece *piece, uint64_t address,
                     BcJitName *name)
{
    g_autofree char *lines = g_malloc(piece->lines_back);
    const size_t bytes =
        read_at(self, piece->position - piece->lines_back, lines, piece->lines_back);
    const char *file = NULL;
    const uint32_t line =
        bc_jitdump_line_at(lines, bytes, address + self->header.line_shift, &file);
    if (line)
        bc_jit_name_set_line(name, file, line);
}

BcJitName bc_code_file_name(const BcCodeFile *self, const BcPiece *piece, uint64_t address)
{
    char text[BC_JITDUMP_PREFIX_BYTES];
    const size_t bytes = read_at(self, piece->position, text, sizeof text);
    BcListing listing;
    if (!parse_listing(self->format, text, bytes, &listing) ||
        hash_of(listing.label, listing.label_bytes) != piece->label_hash)
        return (BcJitName){0};

    BcJitName name = bc_jit_name_from_label(listing.label, listing.label_bytes);
    /* The lines are for where the code was before any move. */
    if (piece->lines_back)
        add_line(self, piece, address - piece->start + listing.start, &name);
    return name;
}
