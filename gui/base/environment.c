#include "gui/base/environment.h"

#include <glib.h>

static GSList *own_names;

void bc_environment_set_own(const char *name, const char *value)
{
    if (g_getenv(name))
        return;
    g_setenv(name, value, TRUE);
    own_names = g_slist_prepend(own_names, (char *)name);
}

char **bc_environment_of_user(void)
{
    char **environment = g_get_environ();
    for (GSList *name = own_names; name; name = name->next)
        environment = g_environ_unsetenv(environment, name->data);
    return environment;
}
