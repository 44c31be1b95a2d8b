#include "target/remote/setback.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"

#include <string.h>

#define QUOTED_LINES 16
#define QUOTED_LINE_BYTES 400

/* The first that fits is taken; one without a clue fits all. %s is the host as it was typed. */
static const struct {
    BcStage stage;
    const char *clue;
    const char *advice;
} rules[] = {
    {BC_STAGE_CONNECT, "cannot run ",
     "install OpenSSH's client (Debian's openssh-client), or name yours in BPFCOLLECT_SSH"},
    {BC_STAGE_CONNECT, "Could not resolve", "check the name, or give the host's address"},
    {BC_STAGE_CONNECT, "Connection refused",
     "start sshd there, or give its port as --ssh ssh://HOST:PORT"},
    {BC_STAGE_CONNECT, "connect to host",
     "check that it is on and can be reached, as with: ssh %s"},
    {BC_STAGE_LOG_IN, "IDENTIFICATION HAS CHANGED",
     "if you know why its key changed, remove the old one with ssh-keygen -R, and try again"},
    {BC_STAGE_LOG_IN, "Host key verification failed",
     "check and accept its key once, in a terminal: ssh %s"},
    {BC_STAGE_LOG_IN, "Permission denied",
     "check the user's name and the key or password, until this works: ssh %s"},
    {BC_STAGE_LOG_IN, "uthentication fail",
     "name the right key with IdentityFile in ~/.ssh/config, until this works: ssh %s"},
    {BC_STAGE_LOG_IN, "expired", "renew the password or the account, in a terminal: ssh %s"},
    {BC_STAGE_CONNECT, NULL, "bpfcollect needs only that this works: ssh %s"},
    {BC_STAGE_LOG_IN, NULL,
     "the account has to run commands and ask nothing, as in: ssh %s sh -c true"},
    {BC_STAGE_COPY, NULL,
     "name a folder there with 10 MB free, where only you may write and programs may run: "
     "--ssh-cache FOLDER"},
    {BC_STAGE_PERMISSION, "incorrect password", "try again, with that account's own password"},
    {BC_STAGE_PERMISSION, "must have a tty",
     "turn off requiretty for this user in sudoers, log in as root, or run sudo bpfcollect there"},
    {BC_STAGE_PERMISSION, "unable to execute",
     "root may be unable to read that folder, as on NFS: name another with --ssh-cache"},
    {BC_STAGE_PERMISSION, NULL,
     "use an account that may run any command with sudo, or root's; or leave out --sudo, to "
     "record what this one may"},
    {BC_STAGE_START, NULL,
     "the static collector does not run there: build it again with target/static/build, or name "
     "another folder with --ssh-cache"},
};

static bool holds(const char *said, const char *clue)
{
    return said && strstr(said, clue);
}

BcStage bc_setback_stage_of_ssh(const char *ssh_said, bool lost_link)
{
    for (size_t i = 0; rules[i].clue; i++)
        if (holds(ssh_said, rules[i].clue))
            return rules[i].stage;
    return lost_link ? BC_STAGE_CONNECT : BC_STAGE_LOG_IN;
}

static const char *advice_for(const BcSetback *self)
{
    size_t i = 0;
    while (rules[i].stage != self->stage ||
           (rules[i].clue && !holds(self->ssh_said, rules[i].clue) &&
            !holds(self->target_said, rules[i].clue)))
        i++;
    return rules[i].advice;
}

void bc_setback_quote(GString *text, const char *speaker, const char *said)
{
    g_auto(GStrv) lines = g_strsplit(said ?: "", "\n", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line))
            g_ptr_array_add(kept, *line);
    for (guint i = MAX(kept->len, QUOTED_LINES) - QUOTED_LINES; i < kept->len; i++) {
        g_autofree char *start = g_strndup(kept->pdata[i], QUOTED_LINE_BYTES);
        g_autofree char *safe = bc_safe_text(g_strdelimit(start, "\t", ' '));
        g_string_append_printf(text, "\n  %s said: %s", speaker, safe);
    }
}

bool bc_setback_tell(const BcSetback *self, const BcRoute *route, GError **error)
{
    static const char *const usual[] = {
        [BC_STAGE_CONNECT] = "cannot reach",
        [BC_STAGE_LOG_IN] = "cannot log in to",
        [BC_STAGE_COPY] = "cannot put the collector on",
        [BC_STAGE_START] = "cannot start the collector on",
        [BC_STAGE_PERMISSION] = "cannot become root on",
    };
    g_autofree char *name = bc_route_name(route);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "failed at the step '%s': %s %s", bc_stage_name(self->stage),
                    self->what ?: usual[self->stage], name);
    bc_setback_quote(text, "ssh", self->ssh_said);
    bc_setback_quote(text, name, self->target_said);

    g_auto(GStrv) parts = g_strsplit(self->advice ?: advice_for(self), "%s", self->advice ? 1 : 2);
    g_autofree char *host = bc_safe_text(route->host ?: "");
    g_autofree char *advice = g_strjoinv(host, parts);
    return bc_fail(error, BC_ERROR_FAILED, "%s\n  %s", text->str, advice);
}
