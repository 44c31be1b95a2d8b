#include "tests/unit/fixture.h"

#include "common/analysis/paths.h"

#include <sys/mman.h>
#include <unistd.h>

TempFile temp_file_new(const void *data, size_t bytes)
{
    char *path = NULL;
    const int fd = g_file_open_tmp("bpfcollect-test-XXXXXX", &path, NULL);
    g_assert_cmpint(fd, >=, 0);
    g_assert_cmpint(write(fd, bytes ? data : "", bytes), ==, bytes);
    close(fd);
    return path;
}

void temp_file_free(TempFile path)
{
    unlink(path);
    g_free(path);
}

Recording recording_start(int fd, const BcWriterLimits *limits)
{
    Recording self = {.fd = fd < 0 ? memfd_create("report", MFD_CLOEXEC) : fd};
    self.sink = bc_sink_new(self.fd);
    self.writer = bc_writer_new(self.sink, limits);
    self.catalog = bc_writer_catalog(self.writer);
    bc_catalog_set_property(self.catalog, BC_PROPERTY_BACKEND, "bpf");
    bc_catalog_set_property(self.catalog, BC_PROPERTY_SCHED_SOURCE, "bpf");
    bc_catalog_set_property(self.catalog, BC_PROPERTY_ARCH, "x86_64");
    bc_catalog_set_number(self.catalog, BC_PROPERTY_SAMPLE_HZ, 1000);
    bc_catalog_put_module(self.catalog, &(BcModuleRow){0, BC_MODULE_PROGRAM, 0, "/usr/bin/app"});
    bc_catalog_put_module(self.catalog, &(BcModuleRow){0, BC_MODULE_LIBRARY, 0, "/lib/libx.so"});
    bc_catalog_put_module(self.catalog, &(BcModuleRow){0, BC_MODULE_KERNEL});
    return self;
}

GByteArray *recording_close(Recording *self)
{
    bc_writer_flush_catalog(self->writer);
    bc_writer_free(self->writer);
    g_assert_true(bc_sink_finish(self->sink, NULL));
    bc_sink_free(self->sink);

    GByteArray *file = NULL;
    const off_t bytes = lseek(self->fd, 0, SEEK_END);
    if (bytes >= 0) {
        file = g_byte_array_set_size(g_byte_array_new(), bytes);
        g_assert_cmpint(pread(self->fd, file->data, bytes, 0), ==, bytes);
    }
    close(self->fd);
    return file;
}

uint32_t recording_add_thread(Recording *self, uint32_t tid, const char *name, uint32_t flags)
{
    const uint32_t process =
        bc_catalog_put_process(self->catalog, &(BcProcessRow){0, 0, tid, 1, flags, name, name});
    return bc_catalog_put_thread(self->catalog, &(BcThreadRow){0, process, tid, name});
}

uint32_t recording_add_stack(Recording *self, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ";", -1);
    const size_t count = g_strv_length(names);
    g_autofree BcFrame *frames = g_new(BcFrame, count);
    for (size_t i = 0; i < count; i++) {
        char *suffix = strstr(names[i], "_[k]");
        if (suffix)
            *suffix = '\0';
        const uint32_t user_module = strstr(names[i], "pthread_") ? MODULE_LIBRARY : MODULE_PROGRAM;
        const BcFrame frame = {suffix ? MODULE_KERNEL : user_module, g_str_hash(names[i])};
        bc_catalog_add_name(self->catalog, frame, frame.offset, NULL, &(BcSourceLine){names[i]}, 1);
        frames[count - 1 - i] = frame;
    }
    return bc_catalog_add_stack(self->catalog, frames, count, BC_STACK_END_ROOT);
}

BcReport *open_bytes(const void *data, size_t bytes, GError **error)
{
    g_auto(TempFile) path = temp_file_new(data, bytes);
    return bc_report_open(path, NULL, error);
}

BcReport *open_report(const GByteArray *file)
{
    g_autoptr(GError) error = NULL;
    BcReport *report = open_bytes(file->data, file->len, &error);
    g_assert_no_error(error);
    return report;
}

GArray *list_chunks(const GByteArray *file)
{
    GArray *chunks = g_array_new(false, false, sizeof(Chunk));
    for (Chunk chunk = {.start = BC_FILE_HEADER_BYTES}; chunk.start < file->len;
         chunk.start = chunk.end) {
        g_assert_true(bc_chunk_parse_header(file->data + chunk.start, &chunk.header));
        chunk.end = chunk.start + BC_CHUNK_HEADER_BYTES + chunk.header.stored_bytes;
        g_array_append_val(chunks, chunk);
    }
    return chunks;
}

uint32_t find_thread(const BcReport *report, uint32_t tid)
{
    size_t count;
    const BcThread *threads = bc_report_threads(report, &count);
    for (uint32_t i = 0; i < count; i++)
        if (threads[i].tid == tid)
            return i;
    return BC_NO_INDEX;
}

bool has_notice(const BcReport *report, const char *words)
{
    size_t count;
    const BcNotice *notices = bc_report_notices(report, &count);
    for (size_t i = 0; i < count; i++)
        if (strstr(notices[i].text, words))
            return true;
    return false;
}

char *stack_text(const BcReport *report, uint32_t stack)
{
    g_auto(GStrv) names = bc_paths_frame_names(report, stack);
    return g_strjoinv(";", names);
}
