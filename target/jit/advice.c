#include "target/jit/advice.h"

#include "target/subject/procfs.h"

#include <string.h>

#define NOTICEABLE_PERCENT 5
#define NOTICEABLE_SAMPLES 5
#define JAVA_FRAMES "-XX:+PreserveFramePointer"

static const char *const ways_to_a_map[] = {
    [BC_RUNTIME_OTHER] = "have its runtime write /tmp/perf-PID.map or a jitdump file; most have an "
                         "option with \"perf\" in its name",
    [BC_RUNTIME_NODE] = "run node with --perf-basic-prof --interpreted-frames-native-stack",
    [BC_RUNTIME_JAVA] = "run java with " JAVA_FRAMES " -XX:+UnlockDiagnosticVMOptions "
                        "-XX:+DumpPerfMapAtExit and record until it exits, or run "
                        "`jcmd PID Compiler.perfmap` while recording",
    [BC_RUNTIME_DOTNET] = "set DOTNET_PerfMapEnabled=1 in its environment",
};

BcRuntime bc_runtime_of_file(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (g_str_equal(name, "node") || g_str_equal(name, "nodejs") ||
        g_str_has_prefix(name, "libnode.so"))
        return BC_RUNTIME_NODE;
    if (g_str_equal(name, "libjvm.so"))
        return BC_RUNTIME_JAVA;
    return g_str_equal(name, "libcoreclr.so") ? BC_RUNTIME_DOTNET : BC_RUNTIME_OTHER;
}

static bool surely_lacks(uint32_t pid, const char *file, const char *option)
{
    size_t bytes;
    g_autofree char *text = bc_procfs_read(&bytes, "/proc/%u/%s", pid, file);
    return text && bytes && !memmem(text, bytes, option, strlen(option));
}

bool bc_runtime_may_skip_frames(BcRuntime runtime, const BcProcessRow *process)
{
    return runtime == BC_RUNTIME_JAVA && !strstr(process->command ?: "", JAVA_FRAMES) &&
           surely_lacks(process->pid, "cmdline", JAVA_FRAMES) &&
           surely_lacks(process->pid, "environ", JAVA_FRAMES);
}

static bool is_noticeable(uint64_t count, const BcJitSamples *samples)
{
    return count >= NOTICEABLE_SAMPLES && count * 100 >= samples->all * NOTICEABLE_PERCENT;
}

static bool has_fault(const BcProcessCode *code, BcCodeFormat format, BcCodeFileFault fault)
{
    const BcCodeFile *file = bc_process_code_file(code, format);
    return file && bc_code_file_fault(file) == fault;
}

static bool is_too_large(const BcProcessCode *code)
{
    return has_fault(code, BC_CODE_FILE_MAP, BC_CODE_FILE_TOO_LARGE) ||
           has_fault(code, BC_CODE_FILE_DUMP, BC_CODE_FILE_TOO_LARGE);
}

static bool has_only_a_lagging_dump(const BcProcessCode *code)
{
    const BcCodeFile *map = bc_process_code_file(code, BC_CODE_FILE_MAP);
    const BcCodeFile *dump = bc_process_code_file(code, BC_CODE_FILE_DUMP);
    return dump && bc_code_file_is_behind(dump) && !(map && bc_code_file_count(map));
}

static bool mostly_follow_the_map(const BcJitSamples *samples, const BcProcessCode *code)
{
    const BcCodeFile *map = bc_process_code_file(code, BC_CODE_FILE_MAP);
    return map && bc_code_file_complete_ns(map) == samples->map_ns &&
           samples->after_map > samples->under_code / 2;
}

static char *why_unlisted(const BcProcessCode *code, const char **fix)
{
    const char *path;
    const BcMapOutcome outcome = bc_process_code_map_outcome(code, &path);
    if (has_fault(code, BC_CODE_FILE_DUMP, BC_CODE_FILE_DAMAGED))
        return g_strdup("its jitdump file is damaged or too large");
    if (has_only_a_lagging_dump(code))
        return g_strdup("its jitdump file had not been written out");
    if (has_fault(code, BC_CODE_FILE_MAP, BC_CODE_FILE_STALE))
        return g_strdup_printf("its %s is older than the process", path);
    if (outcome == BC_MAP_ABSENT)
        return g_strdup("it wrote no perf map");
    if (outcome == BC_MAP_ROOT_UNSEEN)
        return g_strdup(
            "it ended too soon for its perf map to be looked for, or is another user's");
    if (outcome == BC_MAP_FOUND)
        return g_strdup_printf("its %s lists no code", path);

    *fix = "remove that file, so that the program can write its own";
    return g_strdup_printf(outcome == BC_MAP_FOREIGN ? "its %s belongs to another user"
                                                     : "its %s is not a readable, regular file",
                           path);
}

bool bc_jit_advise(const char *process_name, BcRuntime runtime, const BcJitSamples *samples,
                   const BcProcessCode *code, char **text, const char **fix)
{
    /* In other programs, a caller in generated code is mostly a trampoline. */
    if (!is_noticeable(runtime ? samples->under_code : samples->in_code, samples))
        return false;
    *text = NULL;
    *fix = ways_to_a_map[runtime];
    if (!bc_process_code_is_listed(code)) {
        g_autofree char *why = why_unlisted(code, fix);
        *text = g_strdup_printf("JIT code in %s has no names: %s", process_name, why);
    } else if (is_too_large(code)) {
        *text = g_strdup_printf("older JIT code in %s has no names: it lists too much to keep",
                                process_name);
        *fix = "record sooner after the program starts";
    } else if (has_only_a_lagging_dump(code)) {
        *text = g_strdup_printf("the newest JIT code in %s has no names, or those of code that it "
                                "replaced: the end of its jitdump file had not been written out",
                                process_name);
    } else if (mostly_follow_the_map(samples, code)) {
        *text = g_strdup_printf("the newest JIT code in %s has no names, or those of code that it "
                                "replaced: its perf map is older than most of its samples",
                                process_name);
        *fix = "run `jcmd PID Compiler.perfmap` near the capture's end";
    } else if (samples->may_skip_frames) {
        *text = g_strdup_printf("stacks in %s may skip callers in JIT code: neither its command "
                                "line nor its environment asks for frame pointers",
                                process_name);
        *fix = "run java with " JAVA_FRAMES;
    } else if (is_noticeable(samples->interpreted, samples) && !samples->has_named_interpreted) {
        /* Node's startup snapshot has functions that read so whatever the flags. */
        *text = g_strdup_printf("interpreted functions in %s all read " BC_V8_INTERPRETER,
                                process_name);
    } else if (is_noticeable(samples->unnamed, samples)) {
        *text = g_strdup_printf("some JIT code in %s has no names: it was never listed, or other "
                                "code soon took its place",
                                process_name);
        *fix = runtime == BC_RUNTIME_JAVA
                   ? "run `jcmd PID Compiler.perfmap` from time to time while recording"
                   : "";
    }
    return *text;
}
