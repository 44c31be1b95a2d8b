#include "target/remote/route.h"

#include "common/base/safe-text.h"

#include <string.h>
#include <unistd.h>

#define SCHEME "ssh://"

bool bc_route_leads_away(const BcRoute *self)
{
    return self->host || (self->wants_root && geteuid() != 0);
}

static const char *after_scheme(const char *host)
{
    return host + (g_str_has_prefix(host, SCHEME) ? strlen(SCHEME) : 0);
}

static const char *after_user(const char *host)
{
    const char *at = strrchr(host, '@');
    return at ? at + 1 : after_scheme(host);
}

/* Older ssh puts the name into a ProxyCommand's shell unquoted. */
static bool is_host_name(const char *host)
{
    for (const char *c = host; *c; c++)
        if (g_ascii_iscntrl(*c) || strchr("'`\"$;&<>|(){}", *c))
            return false;
    const char *name = after_user(host);
    return *name && *name != '-' && *after_scheme(host) != '-' && !strchr(name, ' ');
}

const char *bc_route_fault(const BcRoute *self)
{
    if (self->host && !is_host_name(self->host))
        return "--ssh takes [USER@]HOST, an alias or ssh://[USER@]HOST:PORT, and no options\n"
               "  give ssh's options in ~/.ssh/config, or as BPFCOLLECT_SSH='ssh OPTIONS'";
    if (self->cache && (!self->host || !*self->cache))
        return "--ssh-cache takes a folder on the host that --ssh names";
    return self->timeout_ns < BC_NS_PER_S ? "--ssh-timeout takes a second or more" : NULL;
}

char *bc_route_name(const BcRoute *self)
{
    if (!self->host)
        return g_strdup("this machine");
    g_autofree char *name = g_strdup(after_user(self->host));
    char *port = g_str_has_prefix(self->host, SCHEME) ? strrchr(name, ':') : NULL;
    if (port && !strchr(port, ']'))
        *port = 0;
    return bc_safe_text(g_strdelimit(name, "/", 0));
}
