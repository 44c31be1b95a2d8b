#include "tests/lab/cgroup/stage.h"

#include "tests/integration/fixture/sandbox.h"
#include "tests/lab/long-run.h"

#define LAB BC_TEST_SOURCE "/tests/lab"

bool bc_stage_is_arm64(const BcStage *self)
{
    return !g_str_has_suffix(self->guest, "-amd64");
}

const char *bc_stage_obstacle(const BcStage *self)
{
    const bool is_arm64 = bc_stage_is_arm64(self);
    if (is_arm64 && !bc_file_exists(BC_TEST_SOURCE "/build-static/bpfcollect-arm64"))
        return "there is no static ARM64 collector: use tests/run, which builds it";
    g_autofree char *qemu =
        g_find_program_in_path(is_arm64 ? "qemu-system-aarch64" : "qemu-system-x86_64");
    return qemu ? NULL : "QEMU is not installed: use tests/run, which installs it";
}

static void boot(const BcStage *self, const char *folder, const char *scenes, const char *script)
{
    bc_run("rm -rf '%s'", folder);
    bc_file_write("script", script);
    bc_run("install -D -t '%s' script '%s'", folder, scenes);
    g_autoptr(BcProcess) programs =
        bc_process_run(0, "'" LAB "/cgroup/gather-programs' %s '" BC_TEST_BUILD "' programs",
                       bc_stage_is_arm64(self) ? "arm64" : "amd64");
    g_autoptr(BcProcess) run = bc_process_start(
        "'" LAB "/run' --guest %s --cpus %d --timeout 900 --folder '%s' %s -- sh script",
        self->guest, self->cpus, folder, programs->out->str);
    bc_long_run_finish(run);
}

const char *bc_stage_play(const BcStage *self, const char *scenes, const char *script)
{
    static char *folder;
    if (folder)
        return folder;
    folder = g_strdup_printf("%s/tests/lab/cgroup/guests/%s-%s-%d", BC_TEST_BUILD, self->test,
                             self->guest, self->cpus);
    if (!g_getenv("BC_LAB_REUSE"))
        boot(self, folder, scenes, script);
    return folder;
}
