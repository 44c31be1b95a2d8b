#include "tests/unit/python/stand-in.h"

#include "tests/unit/symbols/fixture.h"

const char *stand_in_build(const char *machine, const char *options)
{
    const char *path = fixture_scratch("stand-in");
    g_autofree char *command = g_strdup_printf(
        "clang --target=%s-linux-gnu -w -O2 -nostdlib -shared -fPIC -fuse-ld=lld "
        "-fasynchronous-unwind-tables -DLEVEL= -DRUNTIME_BYTES=1520 %s -xc \"$0\" -o \"$1\"",
        machine, options);
    g_strfreev(fixture_run("sh", "-c", command, BC_SOURCE_ROOT "/tests/unit/python/stand-in.c.in",
                           path, NULL));
    return path;
}

const char *stripped_copy(const char *file)
{
    const char *path = fixture_scratch("stripped");
    g_strfreev(fixture_run("llvm-strip", "--remove-section=.gnu_debuglink",
                           "--remove-section=.note.gnu.build-id", "-o", path, file, NULL));
    return path;
}
