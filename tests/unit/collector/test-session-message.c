/* The messages between the session commands and a controller. */
#include "common/base/error.h"
#include "target/session/message.h"

#include <string.h>

#define HEAD "bpfcollect-session-1\0"

static GBytes *encode_start(void)
{
    const BcMessage start = {
        BC_MESSAGE_START,
        "a=b\n\377",
        (char *[]){"-o", "", "kind=3", NULL},
        "/home",
        "",
        .owner_gid = UINT32_MAX,
        .keep_ns = INT64_MAX,
    };
    return bc_message_encode(&start, NULL);
}

static void any_text_comes_through_unchanged(void)
{
    g_autoptr(GBytes) bytes = encode_start();
    g_autoptr(BcMessage) copy =
        bc_message_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
    g_assert_cmpint(copy->kind, ==, BC_MESSAGE_START);
    g_assert_cmpstr(copy->session, ==, "a=b\n\377");
    g_assert_true(
        g_strv_equal((const char *const *)copy->args, (const char *[]){"-o", "", "kind=3", NULL}));
    g_assert_cmpstr(copy->output, ==, "");
    g_assert_null(copy->report);
    g_assert_cmpint(copy->owner_gid, ==, UINT32_MAX);
    g_assert_cmpint(copy->keep_ns, ==, INT64_MAX);
}

static bool is_accepted(const char *data, size_t bytes)
{
    /* A copy of the exact size, so that ASan sees a read past the end. */
    g_autoptr(GBytes) exact = g_bytes_new(data, bytes);
    g_autoptr(GError) error = NULL;
    g_autoptr(BcMessage) message = bc_message_parse(g_bytes_get_data(exact, NULL), bytes, &error);
    if (!message) {
        g_assert_error(error, BC_ERROR, BC_ERROR_DAMAGED);
        return false;
    }
    g_assert_true(0 < message->kind && message->kind < BC_N_MESSAGE_KINDS);
    g_assert_true(0 <= message->kill && message->kill <= BC_KILL_NONE);
    return true;
}

#define IS_ACCEPTED(words) is_accepted(words, sizeof(words) - 1)

static void malformed_messages_are_refused(void)
{
    g_assert_true(IS_ACCEPTED(HEAD "kind=2\0later=1\0"));
    g_assert_false(IS_ACCEPTED(""));
    g_assert_false(IS_ACCEPTED(HEAD));
    g_assert_false(IS_ACCEPTED(HEAD "kind=2"));
    g_assert_false(IS_ACCEPTED(HEAD "kind=99\0"));
    g_assert_false(IS_ACCEPTED(HEAD "kind=3\0kill=4\0"));
    g_assert_false(IS_ACCEPTED(HEAD "kind=2\0keep_ns=-1\0"));
    g_assert_false(IS_ACCEPTED(HEAD "kind=2\0word\0"));
    g_assert_false(IS_ACCEPTED("bpfcollect-session-2\0kind=2\0"));
}

static void cut_and_changed_messages_are_refused_or_sound(void)
{
    g_autoptr(GByteArray) sound = g_bytes_unref_to_array(encode_start());
    char *data = (char *)sound->data;
    for (size_t bytes = 1; bytes < sound->len; bytes++)
        g_assert_true(!is_accepted(data, bytes) || !data[bytes - 1]);
    for (size_t at = 0; at < sound->len; at++) {
        const char old = data[at];
        for (int value = 0; value < 256; value++) {
            data[at] = (char)value;
            g_assert_true(!is_accepted(data, sound->len) || at >= sizeof HEAD - 1 ||
                          data[at] == old);
        }
        data[at] = old;
    }
}

static void a_message_that_is_too_long_is_not_made(void)
{
    g_autofree char *text = g_strnfill(BC_MESSAGE_MAX_BYTES, 'x');
    g_autoptr(GError) error = NULL;
    g_assert_null(bc_message_encode(&(BcMessage){BC_MESSAGE_DONE, .text = text}, &error));
    g_assert_error(error, BC_ERROR, BC_ERROR_USAGE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/session-message/any-text-comes-through-unchanged",
                    any_text_comes_through_unchanged);
    g_test_add_func("/session-message/malformed-messages-are-refused",
                    malformed_messages_are_refused);
    g_test_add_func("/session-message/cut-and-changed-messages-are-refused-or-sound",
                    cut_and_changed_messages_are_refused_or_sound);
    g_test_add_func("/session-message/a-message-that-is-too-long-is-not-made",
                    a_message_that_is_too_long_is_not_made);
    return g_test_run();
}
