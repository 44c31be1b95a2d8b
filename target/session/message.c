#include "target/session/message.h"

#include "common/base/error.h"

#include <string.h>

#define PROTOCOL "bpfcollect-session-1"
#define ARG_PREFIX "arg="
#define TEXT 0

static const struct {
    const char *prefix;
    size_t offset;
    int64_t most; /* or TEXT */
} fields[] = {
    {"kind=", offsetof(BcMessage, kind), BC_N_MESSAGE_KINDS - 1},
    {"session=", offsetof(BcMessage, session), TEXT},
    {"folder=", offsetof(BcMessage, folder), TEXT},
    {"output=", offsetof(BcMessage, output), TEXT},
    {"owner_uid=", offsetof(BcMessage, owner_uid), UINT32_MAX},
    {"owner_gid=", offsetof(BcMessage, owner_gid), UINT32_MAX},
    {"keep_ns=", offsetof(BcMessage, keep_ns), INT64_MAX},
    {"kill=", offsetof(BcMessage, kill), BC_KILL_NONE},
    {"text=", offsetof(BcMessage, text), TEXT},
    {"report=", offsetof(BcMessage, report), TEXT},
    {"prints_stats=", offsetof(BcMessage, prints_stats), 1},
    {"command=", offsetof(BcMessage, command), TEXT},
    {"pid=", offsetof(BcMessage, pid), INT32_MAX},
    {"controller_pid=", offsetof(BcMessage, controller_pid), INT32_MAX},
};

typedef struct {
    BcMessage message;
    GPtrArray *args;
    char words[];
} Parsed;

static void append_word(GString *out, const char *prefix, const char *value)
{
    g_string_append(out, prefix);
    g_string_append_len(out, value, (gssize)strlen(value) + 1);
}

GBytes *bc_message_encode(const BcMessage *self, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_word(out, "", PROTOCOL);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const void *field = (const char *)self + fields[i].offset;
        if (fields[i].most == TEXT && *(const char *const *)field)
            append_word(out, fields[i].prefix, *(const char *const *)field);
        else if (fields[i].most != TEXT && *(const int64_t *)field)
            g_string_append_printf(out, "%s%" G_GINT64_FORMAT "%c", fields[i].prefix,
                                   *(const int64_t *)field, '\0');
    }
    for (char **arg = self->args; arg && *arg; arg++)
        append_word(out, ARG_PREFIX, *arg);
    if (out->len <= BC_MESSAGE_MAX_BYTES)
        return g_string_free_to_bytes(g_steal_pointer(&out));
    bc_fail(error, BC_ERROR_USAGE, "the options are too long for a session");
    return NULL;
}

/* A key of a later release is skipped. */
static bool parse_word(Parsed *self, char *word)
{
    if (g_str_has_prefix(word, ARG_PREFIX))
        g_ptr_array_add(self->args, word + strlen(ARG_PREFIX));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!g_str_has_prefix(word, fields[i].prefix))
            continue;
        const char *value = word + strlen(fields[i].prefix);
        void *field = (char *)&self->message + fields[i].offset;
        if (fields[i].most != TEXT)
            return g_ascii_string_to_signed(value, 10, 0, fields[i].most, field, NULL);
        *(const char **)field = value;
    }
    return strchr(word, '=');
}

static BcMessage *refuse(GError **error)
{
    bc_fail(error, BC_ERROR_DAMAGED,
            "a session's message is malformed, or comes from another release of bpfcollect");
    return NULL;
}

BcMessage *bc_message_parse(const void *data, size_t bytes, GError **error)
{
    if (bytes < sizeof PROTOCOL || bytes > BC_MESSAGE_MAX_BYTES ||
        memcmp(data, PROTOCOL, sizeof PROTOCOL) != 0 || ((const char *)data)[bytes - 1])
        return refuse(error);

    Parsed *self = g_malloc0(sizeof *self + bytes);
    g_autoptr(BcMessage) message = &self->message;
    self->args = g_ptr_array_new();
    memcpy(self->words, data, bytes);
    for (size_t at = sizeof PROTOCOL; at < bytes; at += strlen(self->words + at) + 1)
        if (!parse_word(self, self->words + at))
            return refuse(error);
    g_ptr_array_add(self->args, NULL);
    message->args = (char **)self->args->pdata;
    return message->kind ? g_steal_pointer(&message) : refuse(error);
}

void bc_message_free(BcMessage *self)
{
    g_ptr_array_unref(((Parsed *)self)->args);
    g_free(self);
}
