/* Records a command into r.bpfrep, and a cgroup beside it, as for an engine's client.
 *
 *     add-cgroup bpf|perf|user exec|run FOLDER COMMAND...
 *
 * `exec` takes only the newcomers of a cgroup that exists. `run` adds the cgroup once the command
 * has made the file "made", and then makes the file "added". */
#include "target/access/choice.h"
#include "target/record/capture.h"
#include "target/subject/launch.h"

#include <err.h>
#include <fcntl.h>
#include <unistd.h>

static GError *error;

static void check(bool is_done)
{
    if (!is_done)
        errx(1, "%s", error->message);
}

static void add(BcCapture *capture, const char *folder, bool only_newcomers)
{
    g_autoptr(BcCgroup) cgroup = bc_cgroup_open(folder, &error);
    check(cgroup && bc_capture_add_cgroup(capture, cgroup, only_newcomers, &error));
    check(g_file_set_contents("added", "", 0, &error));
}

static bool go_on(size_t unnamed, void *data)
{
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        errx(2, "usage: add-cgroup bpf|perf|user exec|run FOLDER COMMAND...");
    BcLaunch *launch = bc_launch_new(argv + 4, &(BcLaunchSetting){0}, &error);
    check(launch);
    BcCapturePlan plan = {
        .source = {.launch_pid = bc_launch_pid(launch), .follows_cgroup = true},
        .target = argv[4],
        .invocation = {"profile", argv + 1},
    };
    while (plan.backend < BC_BACKEND_USER && !g_str_equal(bc_backend_name(plan.backend), argv[1]))
        plan.backend++;
    g_autoptr(BcCapture) capture = bc_capture_new(&plan, &error);
    check(capture);

    if (g_str_equal(argv[2], "exec"))
        add(capture, argv[3], true);
    check(bc_capture_start(capture, creat("r.bpfrep", 0644), 0, &error));
    check(bc_launch_release(launch, &error));
    while (!bc_launch_has_exited(launch) && bc_capture_step(capture, -1))
        if (access("made", F_OK) == 0 && access("added", F_OK) != 0)
            add(capture, argv[3], false);

    BcCaptureTotals totals;
    bc_capture_stop(capture);
    check(bc_capture_finish(capture, go_on, NULL, &totals, &error));
    const int status = bc_launch_exit_status(launch);
    bc_launch_free(launch);
    return status;
}
