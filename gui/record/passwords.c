#include "gui/record/passwords.h"

/* A key is a host, a newline and a prompt. */
struct BcPasswords {
    GHashTable *kept;
    GHashTable *answered; /* the keys of this attempt */
    char *host;
    char *last_key;
};

static void wipe(void *secret)
{
    explicit_bzero(secret, strlen(secret));
    g_free(secret);
}

BcPasswords *bc_passwords_new(void)
{
    BcPasswords *self = g_new0(BcPasswords, 1);
    self->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wipe);
    self->answered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return self;
}

void bc_passwords_free(BcPasswords *self)
{
    g_hash_table_unref(self->kept);
    g_hash_table_unref(self->answered);
    g_free(self->host);
    g_free(self->last_key);
    g_free(self);
}

void bc_passwords_begin_attempt(BcPasswords *self, const char *host)
{
    g_hash_table_remove_all(self->answered);
    g_clear_pointer(&self->last_key, g_free);
    g_free(self->host);
    self->host = g_strdup(host ?: "");
}

static char *key_of(const BcPasswords *self, const char *prompt)
{
    return g_strconcat(self->host, "\n", prompt, NULL);
}

static void mark_answered(BcPasswords *self, const char *key)
{
    g_hash_table_add(self->answered, g_strdup(key));
    g_free(self->last_key);
    self->last_key = g_strdup(key);
}

const char *bc_passwords_recall(BcPasswords *self, const char *prompt, bool *is_repeat)
{
    g_autofree char *key = key_of(self, prompt);

    /* Only an account that has logged in is asked by sudo, so ssh's answer was right. */
    if (g_str_has_prefix(prompt, "[sudo] "))
        g_clear_pointer(&self->last_key, g_free);
    *is_repeat = g_hash_table_contains(self->answered, key);
    if (*is_repeat)
        g_hash_table_remove(self->kept, key);
    const char *answer = g_hash_table_lookup(self->kept, key);
    if (answer)
        mark_answered(self, key);
    return answer;
}

/* Only the usual prompts of ssh, PAM and sudo. Any other may be for a code that works once. */
static bool asks_for_lasting_secret(const char *prompt)
{
    static const char usual[] = "\\A(\\S+'s password"
                                "|(\\(\\S+\\) )?Password( for \\S+)?"
                                "|\\[sudo\\] password for .+"
                                "|Enter passphrase for .+): ?\\z";
    return g_regex_match_simple(usual, prompt, G_REGEX_RAW, 0);
}

void bc_passwords_note(BcPasswords *self, const char *prompt, const char *answer)
{
    g_autofree char *key = key_of(self, prompt);
    mark_answered(self, key);
    if (asks_for_lasting_secret(prompt))
        g_hash_table_insert(self->kept, g_steal_pointer(&key), g_strdup(answer));
}

void bc_passwords_doubt_last(BcPasswords *self)
{
    if (self->last_key)
        g_hash_table_remove(self->kept, self->last_key);
}
