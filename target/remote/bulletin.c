#include "target/remote/bulletin.h"

#include "common/base/error.h"
#include "common/base/json-writer.h"
#include "target/remote/link.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define INTERVAL_US (250 * G_TIME_SPAN_MILLISECOND)

/* A packet is these, and then any message with its NUL. */
#define NUMBERS_BYTES offsetof(BcBulletin, message)

const char *bc_stage_name(BcStage stage)
{
    static const char *const names[] = {NULL, "connect", "log in", "copy", "start", "permission"};
    return names[stage];
}

bool bc_herald_init(BcHerald *self, int64_t fd, GError **error)
{
    *self = (BcHerald){-1};
    if (fd < 0)
        return true;
    const int flags = fd > STDERR_FILENO && fd <= G_MAXINT ? fcntl((int)fd, F_GETFL) : -1;
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return bc_fail(error, BC_ERROR_USAGE,
                       "--progress-fd takes a descriptor above 2 that is open for writing");
    self->fd = (int)fd;
    fcntl(self->fd, F_SETFD, FD_CLOEXEC);
    return true;
}

static void put_members(BcJson *json, const BcBulletin *self)
{
    static const char *const events[] = {"step", "recording", "finishing", "ended"};
    bc_json_string(json, "event", events[self->kind]);
    if (self->kind == BC_BULLETIN_STAGE || self->kind == BC_BULLETIN_ENDED)
        bc_json_string(json, "step", bc_stage_name(self->stage));
    else
        bc_json_integer(json, "bytes", (int64_t)self->bytes);
    if (self->kind == BC_BULLETIN_RECORDING) {
        bc_json_integer(json, "elapsed_ns", self->elapsed_ns);
        bc_json_integer(json, "lost", (int64_t)self->events.lost);
    } else if (self->kind == BC_BULLETIN_ENDED) {
        bc_json_string(json, "report", self->report);
        bc_json_boolean(json, "complete", self->is_complete);
        bc_json_string(json, "message", self->message);
    }
}

static void put_line(FILE *out, const BcBulletin *self)
{
    BcJson json = {out, .is_one_line = true, .keeps_line_breaks = true};
    bc_json_begin_object(&json, NULL);
    put_members(&json, self);
    bc_json_end_object(&json);
}

static void put_packet(FILE *out, const BcBulletin *self)
{
    fwrite(self, NUMBERS_BYTES, 1, out);
    if (self->message)
        fprintf(out, "%.*s%c", (int)(BC_LINK_PIECE_BYTES - NUMBERS_BYTES - 1), self->message, 0);
}

void bc_herald_tell(BcHerald *self, const BcBulletin *bulletin)
{
    g_autofree char *text = NULL;
    size_t bytes;
    FILE *out = self->fd < 0 ? NULL : open_memstream(&text, &bytes);
    if (!out)
        return;
    (self->sends_packets ? put_packet : put_line)(out, bulletin);
    /* A listener that has gone costs the recording nothing. */
    if (fclose(out) != 0 || TEMP_FAILURE_RETRY(write(self->fd, text, bytes)) < 0)
        self->fd = -1;
}

bool bc_herald_is_due(BcHerald *self)
{
    if (self->fd < 0 || g_get_monotonic_time() < self->due_us)
        return false;
    self->due_us = g_get_monotonic_time() + INTERVAL_US;
    return poll(&(struct pollfd){self->fd, POLLOUT}, 1, 0) > 0;
}

bool bc_bulletin_unpack(BcBulletin *self, const uint8_t *packet, size_t bytes)
{
    *self = (BcBulletin){0};
    if (bytes < NUMBERS_BYTES)
        return false;
    memcpy(self, packet, NUMBERS_BYTES);
    if (bytes > NUMBERS_BYTES && !packet[bytes - 1])
        self->message = (const char *)packet + NUMBERS_BYTES;
    return self->kind <= BC_BULLETIN_ENDED && self->stage <= BC_STAGE_PERMISSION;
}
