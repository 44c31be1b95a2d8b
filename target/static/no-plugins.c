/* Stand-ins, put in place by the linker's --wrap, for the C library's calls that load shared
 * objects. GLib and libdw refer to them on paths that the collector does not take. In a static
 * program they would load the target's modules into another release's C library, which is what the
 * linker warns of. */
#include <pwd.h>
#include <stddef.h>

int no_user_by_name(const char *name, struct passwd *entry, char *buffer, size_t bytes,
                    struct passwd **found) __asm__("__wrap_getpwnam_r");
int no_user_by_id(uid_t uid, struct passwd *entry, char *buffer, size_t bytes,
                  struct passwd **found) __asm__("__wrap_getpwuid_r");
struct passwd *no_user(uid_t uid) __asm__("__wrap_getpwuid");
void *no_library(const char *file, int flags) __asm__("__wrap_dlopen");

int no_user_by_name(const char *name, struct passwd *entry, char *buffer, size_t bytes,
                    struct passwd **found)
{
    *found = NULL;
    return 0;
}

int no_user_by_id(uid_t uid, struct passwd *entry, char *buffer, size_t bytes,
                  struct passwd **found)
{
    *found = NULL;
    return 0;
}

struct passwd *no_user(uid_t uid)
{
    return NULL;
}

void *no_library(const char *file, int flags)
{
    return NULL;
}
