#include "target/subject/account.h"

#include "common/base/command-line.h"
#include "common/base/error.h"
#include "target/subject/procfs.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool parse_id(const char *text, unsigned *id)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, &number, NULL))
        return false;
    *id = number;
    return true;
}

static void read_passwd(BcAccount *self, const char *name, bool by_number)
{
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return;
    for (const struct passwd *entry; !self->name && (entry = fgetpwent(file));) {
        if (by_number ? entry->pw_uid == self->uid : g_str_equal(entry->pw_name, name)) {
            self->uid = entry->pw_uid;
            self->gid = entry->pw_gid;
            self->name = g_strdup(entry->pw_name);
            self->home = g_strdup(entry->pw_dir);
        }
    }
    fclose(file);
}

static void read_groups(BcAccount *self)
{
    g_array_append_val(self->groups, self->gid);
    FILE *file = self->name ? fopen("/etc/group", "re") : NULL;
    if (!file)
        return;
    for (const struct group *entry; (entry = fgetgrent(file));)
        if (g_strv_contains((const char *const *)entry->gr_mem, self->name))
            g_array_append_val(self->groups, entry->gr_gid);
    fclose(file);
}

static char *spell_caller(void)
{
    if (geteuid() == 0 && g_getenv("SUDO_UID") && g_getenv("SUDO_GID"))
        return g_strconcat(g_getenv("SUDO_UID"), ":", g_getenv("SUDO_GID"), NULL);
    if (geteuid() == 0 && g_getenv("PKEXEC_UID"))
        return g_strdup(g_getenv("PKEXEC_UID"));
    return g_strdup_printf("%u:%u", getuid(), getgid());
}

BcAccount *bc_account_find(const char *text, GError **error)
{
    g_autofree char *caller = g_str_equal(text, BC_ACCOUNT_CALLER) ? spell_caller() : NULL;
    text = caller ?: text;
    g_autoptr(BcAccount) self = g_new0(BcAccount, 1);
    self->groups = g_array_new(false, false, sizeof(gid_t));
    g_auto(GStrv) parts = g_strsplit(*text ? text : ":", ":", 2);
    const bool by_number = parse_id(parts[0], &self->uid);
    read_passwd(self, parts[0], by_number);

    if (parts[1] && !parse_id(parts[1], &self->gid)) {
        bc_fail(error, BC_ERROR_USAGE, "cannot run as '%s': give the group by its number", text);
        return NULL;
    }
    if (!self->name && !(by_number && parts[1])) {
        bc_fail(error, BC_ERROR_NOT_FOUND,
                "cannot run as '%s': /etc/passwd has no such user\n"
                "  give a user from a directory service by number: --run-as UID:GID",
                text);
        return NULL;
    }
    read_groups(self);
    return g_steal_pointer(&self);
}

void bc_account_free(BcAccount *self)
{
    g_array_unref(self->groups);
    g_free(self->name);
    g_free(self->home);
    g_strfreev(self->environment);
    g_free(self);
}

bool bc_account_take_environment(BcAccount *self, pid_t pid, GError **error)
{
    size_t bytes;
    g_autofree char *text = bc_procfs_read(&bytes, "/proc/%d/environ", pid);
    if (!text)
        return bc_fail(error, BC_ERROR_FAILED,
                       "cannot read your environment, as where root lacks CAP_SYS_PTRACE");
    self->environment = bc_command_line_split_args(text, bytes);
    return true;
}

bool bc_account_become(const BcAccount *self)
{
    if (self->name) {
        setenv("USER", self->name, true);
        setenv("LOGNAME", self->name, true);
    } else {
        unsetenv("USER");
        unsetenv("LOGNAME");
    }
    setenv("HOME", self->home ?: "/", true);
    if (self->environment)
        environ = self->environment;
    return (setgroups(self->groups->len, (const gid_t *)self->groups->data) == 0 ||
            self->uid == getuid()) &&
           setresgid(self->gid, self->gid, self->gid) == 0 &&
           setresuid(self->uid, self->uid, self->uid) == 0;
}
