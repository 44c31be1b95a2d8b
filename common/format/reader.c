#include "common/format/reader.h"

#include "common/base/error.h"
#include "common/format/identify.h"
#include "common/format/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES 65536
#define SEARCH_BYTES 4096
#define CANCEL_POLL_MS 100

struct BcReader {
    int fd;
    GArray *chunks;
    BcLayout layout;
};

/* Returns fewer bytes at the end of the file, and on an error. */
static size_t read_at(const BcReader *self, uint64_t position, void *out, size_t bytes)
{
    size_t done = 0;
    while (done < bytes) {
        const ssize_t count =
            pread(self->fd, (char *)out + done, bytes - done, (off_t)(position + done));
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            break;
    }
    return done;
}

static bool identify(BcReader *self, GError **error)
{
    uint8_t start[BC_IDENTIFY_BYTES];
    bool is_damaged = false;
    errno = 0;
    const size_t bytes = read_at(self, 0, start, sizeof start);
    if (!bytes && errno)
        return bc_fail_errno(error, errno, "reading failed");
    const bool ok = bc_identify_report(start, bytes, &is_damaged, error);
    self->layout.damaged_places = is_damaged;
    return ok;
}

static bool append_to_copy(BcReader *self, const uint8_t *data, size_t bytes, GError **error)
{
    while (bytes) {
        const ssize_t count = write(self->fd, data, bytes);
        if (count < 0 && errno != EINTR)
            return bc_fail_errno(error, errno, "there is no room for a copy in TMPDIR (%s)",
                                 g_get_tmp_dir());
        data += MAX(count, 0);
        bytes -= MAX(count, 0);
        self->layout.file_bytes += MAX(count, 0);
    }
    return true;
}

int bc_reader_make_scratch_file(void)
{
    const int fd = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return fd >= 0 ? fd : memfd_create("report", MFD_CLOEXEC);
}

static bool copy_stream(BcReader *self, int stream, BcProgress *progress, GError **error)
{
    self->fd = bc_reader_make_scratch_file();
    if (self->fd < 0)
        return bc_fail_errno(error, errno, "a temporary copy cannot be made");

    g_autofree uint8_t *block = g_malloc(BLOCK_BYTES);
    while (bc_progress_step(progress, 0, 1)) {
        if (poll(&(struct pollfd){.fd = stream, .events = POLLIN}, 1, CANCEL_POLL_MS) == 0)
            continue;
        const ssize_t count = read(stream, block, BLOCK_BYTES);
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return bc_fail_errno(error, errno, "reading failed");
        const bool was_identified = self->layout.file_bytes >= BC_IDENTIFY_BYTES;
        if (!append_to_copy(self, block, MAX(count, 0), error))
            return false;
        /* A stream of something else may never end. */
        if (!was_identified && self->layout.file_bytes >= BC_IDENTIFY_BYTES &&
            !identify(self, error))
            return false;
    }
    return bc_fail(error, BC_ERROR_CANCELLED, "it was cancelled");
}

static bool adopt(BcReader *self, int fd, BcProgress *progress, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return bc_fail_errno(error, errno, "reading failed");
    if (S_ISDIR(status.st_mode))
        return bc_fail(error, BC_ERROR_FOREIGN,
                       "it is a folder, not a bpfcollect report\n  name a .bpfrep file");
    if (isatty(fd))
        return bc_fail(error, BC_ERROR_FOREIGN,
                       "it is a terminal\n  name a .bpfrep file, or pipe one in");
    if (!S_ISREG(status.st_mode))
        return copy_stream(self, fd, progress, error);
    self->layout.file_bytes = status.st_size;
    self->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return self->fd >= 0 || bc_fail_errno(error, errno, "reading failed");
}

static bool open_file(BcReader *self, const char *path, BcProgress *progress, GError **error)
{
    if (g_str_equal(path, "-"))
        return adopt(self, STDIN_FILENO, progress, error);
    /* Without O_NONBLOCK, a FIFO that has no writer yet could not be cancelled. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return bc_fail_errno(error, errno, "it cannot be read");
    const bool ok = adopt(self, fd, progress, error);
    close(fd);
    return ok;
}

static bool read_header(const BcReader *self, uint64_t position, BcChunkHeader *header)
{
    uint8_t bytes[BC_CHUNK_HEADER_BYTES];
    return read_at(self, position, bytes, sizeof bytes) == sizeof bytes &&
           bc_chunk_parse_header(bytes, header);
}

static bool find_chunk(const BcReader *self, uint64_t position, BcIndexRow *chunk, uint64_t *end)
{
    BcChunkHeader header;
    if (!read_header(self, position, &header))
        return false;
    *chunk = (BcIndexRow){position, header.type, header.flags, header.epoch, header.span};
    *end = position + BC_CHUNK_HEADER_BYTES + header.stored_bytes;
    return true;
}

static uint8_t *read_stored(const BcReader *self, const BcIndexRow *chunk, BcChunkHeader *header,
                            GError **error)
{
    const uint64_t body = chunk->position + BC_CHUNK_HEADER_BYTES;
    if (read_header(self, chunk->position, header) && header->type == chunk->type &&
        header->epoch == chunk->epoch && bc_span_equal(header->span, chunk->span) &&
        body + header->stored_bytes <= self->layout.file_bytes) {
        g_autofree uint8_t *stored = g_malloc(MAX(header->stored_bytes, 1));
        if (read_at(self, body, stored, header->stored_bytes) == header->stored_bytes)
            return g_steal_pointer(&stored);
    }
    bc_fail(error, BC_ERROR_DAMAGED, "a chunk is missing");
    return NULL;
}

GBytes *bc_reader_read(const BcReader *self, const BcIndexRow *chunk, GError **error)
{
    BcChunkHeader header;
    g_autofree uint8_t *stored = read_stored(self, chunk, &header, error);
    return stored ? bc_chunk_unpack(&header, stored, error) : NULL;
}

bool bc_reader_verify(const BcReader *self, const BcIndexRow *chunk, GError **error)
{
    BcChunkHeader header;
    g_autofree uint8_t *stored = read_stored(self, chunk, &header, error);
    return stored && bc_chunk_check(&header, stored, error);
}

static GBytes *read_typed(const BcReader *self, uint64_t position, BcChunkType type)
{
    BcIndexRow chunk;
    uint64_t end;
    return find_chunk(self, position, &chunk, &end) && chunk.type == type
               ? bc_reader_read(self, &chunk, NULL)
               : NULL;
}

static bool index_is_sound(const GArray *rows, uint64_t index_position)
{
    uint64_t earliest = BC_FILE_HEADER_BYTES;
    for (size_t i = 0; i < rows->len; i++) {
        const BcIndexRow *row = &g_array_index(rows, BcIndexRow, i);
        if (row->position < earliest || row->position >= index_position ||
            !bc_chunk_span_is_valid(row->span))
            return false;
        earliest = row->position + BC_CHUNK_HEADER_BYTES;
    }
    return true;
}

static GArray *read_index(const BcReader *self)
{
    const uint64_t mark_bytes = BC_CHUNK_HEADER_BYTES + BC_END_PAYLOAD_BYTES;
    if (self->layout.file_bytes < mark_bytes)
        return NULL;
    const uint64_t mark_position = self->layout.file_bytes - mark_bytes;
    g_autoptr(GBytes) mark = read_typed(self, mark_position, BC_CHUNK_END);
    if (!mark || g_bytes_get_size(mark) != BC_END_PAYLOAD_BYTES)
        return NULL;

    uint64_t position;
    memcpy(&position, g_bytes_get_data(mark, NULL), sizeof position);
    BcIndexRow chunk;
    uint64_t end;
    /* An index elsewhere means that bytes were added or taken out, so its positions are wrong. */
    if (position >= mark_position || !find_chunk(self, position, &chunk, &end) ||
        end != mark_position)
        return NULL;
    g_autoptr(GBytes) payload = read_typed(self, position, BC_CHUNK_INDEX);
    g_autoptr(GArray) rows = payload ? bc_table_decode(&bc_table_index, payload, NULL) : NULL;
    return rows && index_is_sound(rows, position) ? g_steal_pointer(&rows) : NULL;
}

/* Returns the file's size where no sound header starts at or after `position`. */
static uint64_t search_header(const BcReader *self, uint64_t position)
{
    uint8_t block[SEARCH_BYTES];
    size_t bytes;
    while ((bytes = read_at(self, position, block, sizeof block)) >= BC_CHUNK_HEADER_BYTES) {
        const size_t n_starts = bytes - BC_CHUNK_HEADER_BYTES + 1;
        BcChunkHeader header;
        for (size_t i = 0; i < n_starts; i++)
            if (block[i] == (uint8_t)BC_CHUNK_SYNC[0] && bc_chunk_parse_header(block + i, &header))
                return position + i;
        position += n_starts;
    }
    return self->layout.file_bytes;
}

static bool hop_over_chunks(BcReader *self, BcProgress *progress, GError **error)
{
    BcLayout *layout = &self->layout;
    self->chunks = bc_table_new_rows(&bc_table_index);
    uint64_t position = BC_FILE_HEADER_BYTES;
    uint64_t search_from = position;
    while (!layout->is_closed && position + BC_CHUNK_HEADER_BYTES <= layout->file_bytes) {
        if (!bc_progress_step(progress, 0, 1))
            return bc_fail(error, BC_ERROR_CANCELLED, "it was cancelled");
        BcIndexRow chunk;
        uint64_t end;
        if (!find_chunk(self, position, &chunk, &end)) {
            /* The chunk before may have lost bytes, and then its length led past the next one. */
            layout->damaged_places++;
            position = search_header(self, search_from);
            search_from = position + 1;
            continue;
        }
        if (end > layout->file_bytes)
            break;
        g_array_append_val(self->chunks, chunk);
        layout->is_closed = chunk.type == BC_CHUNK_END;
        search_from = position + BC_CHUNK_HEADER_BYTES;
        position = end;
    }
    layout->damaged_places += layout->is_closed && position < layout->file_bytes;
    return true;
}

static bool find_chunks(BcReader *self, BcProgress *progress, GError **error)
{
    if (!identify(self, error))
        return false;
    self->chunks = read_index(self);
    self->layout.is_closed = self->chunks != NULL;
    if (!self->chunks && !hop_over_chunks(self, progress, error))
        return false;
    self->layout.chunks = (const BcIndexRow *)self->chunks->data;
    self->layout.n_chunks = self->chunks->len;
    return true;
}

BcReader *bc_reader_open(const char *path, BcProgress *progress, GError **error)
{
    g_autoptr(BcReader) self = g_new0(BcReader, 1);
    self->fd = -1;
    return open_file(self, path, progress, error) && find_chunks(self, progress, error)
               ? g_steal_pointer(&self)
               : NULL;
}

BcReader *bc_reader_open_fd(int fd, GError **error)
{
    g_autoptr(BcReader) self = g_new0(BcReader, 1);
    self->fd = -1;
    return adopt(self, fd, NULL, error) && find_chunks(self, NULL, error) ? g_steal_pointer(&self)
                                                                          : NULL;
}

void bc_reader_free(BcReader *self)
{
    if (self->fd >= 0)
        close(self->fd);
    g_clear_pointer(&self->chunks, g_array_unref);
    g_free(self);
}

const BcLayout *bc_reader_layout(const BcReader *self)
{
    return &self->layout;
}
