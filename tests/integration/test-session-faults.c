/* Sessions that die or are suspended, bad input, and other users. */
#include "tests/integration/session-fixture.h"

#include <glob.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SPINNER "actor mark=pid spin-until=end"
#define SPINNING "actor;*main;perform;spin_until*"

static void end_spinner(void)
{
    bc_file_write("end", "");
    bc_await_death(bc_file_await_number("pid"));
}

static void a_dead_session_is_cleared_and_its_report_kept(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
    bc_session_do(0, "start -o r");
    bc_await_samples("r", SPINNING);
    kill(launch->pid, SIGKILL);
    bc_process_finish(launch, -SIGKILL);

    g_autoptr(BcProcess) stop = bc_session_run(1, "stop");
    bc_assert_matches(stop->err, "(?s)died.*recorded is in /.*/r\\.bpfrep");
    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_false(json_object_get_boolean_member(stats, "complete"));
    g_assert_cmpint(bc_samples_matching("r", SPINNING), >, 0);
    g_assert_no_errno(rmdir("sessions"));
    end_spinner();
}

static void list_and_launch_clear_a_dead_session_too(void)
{
    for (const char *const *words = (const char *[]){"sessions list", "launch true", NULL}; *words;
         words++) {
        g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
        kill(launch->pid, SIGKILL);
        bc_process_finish(launch, -SIGKILL);
        g_autoptr(BcProcess) next = bc_session_run(0, *words);
        bc_assert_matches(next->err, "'default' died");
        g_assert_no_errno(rmdir("sessions"));
        end_spinner();
        bc_run("rm end pid");
    }
}

static void no_command_waits_for_a_suspended_controller(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
    kill(launch->pid, SIGSTOP);
    g_autoptr(BcProcess) start = bc_process_start("%s start -o r", bc_session_program());
    g_autoptr(BcProcess) shutdown = bc_session_run(1, "shutdown");
    bc_process_finish(start, 1);
    bc_assert_matches(shutdown->err, "(?s)suspended.*kill -CONT");
    bc_session_assert_state("default", "suspended");

    /* What was given up is not carried out later. */
    kill(launch->pid, SIGCONT);
    g_autoptr(BcProcess) stop = bc_session_run(1, "stop");
    bc_assert_matches(stop->err, "is not recording");
    g_assert_false(bc_file_exists("r.bpfrep"));
    end_spinner();
    bc_process_finish(launch, 0);
}

static void a_full_disk_ends_the_recording_and_not_the_session(void)
{
    /* The limit leaves room for the session's record, and for little of a report. */
    g_autoptr(BcProcess) launch =
        bc_process_start("prlimit --fsize=1500 %s launch " SPINNER, bc_session_program());
    bc_session_await_words(launch, "launched");
    bc_session_do(0, "start -o r");
    bc_session_await_words(launch, "cannot write the report");
    g_autoptr(BcProcess) stop = bc_session_run(1, "stop");
    bc_assert_matches(stop->err, "cannot write the report");
    bc_session_assert_state("default", "idle");
    end_spinner();
    bc_process_finish(launch, 0);
}

/* The made-up client names no container, so no engine and no cgroup is looked at. */
static void each_report_says_that_it_has_only_an_engines_client(void)
{
    bc_file_write("docker", "#!/bin/sh\n[ $1 = exec ] && exec " SPINNER "\n");
    g_assert_no_errno(chmod("docker", 0755));
    g_autoptr(BcProcess) launch = bc_session_launch("./docker exec box program");
    bc_assert_matches(launch->err, "only the client is visible");
    for (int i = 0; i < 2; i++) {
        bc_session_do(0, "start -f -o r");
        g_autoptr(BcProcess) stop = bc_session_run(0, "stop");
        bc_assert_matches(stop->err, "only the engine's client");
        g_autoptr(BcProcess) stats = bc_process_run(0, "sh -c 'bpfcollect stats r.bpfrep 2>&1'");
        bc_assert_matches(stats->out, "only the client is visible");
    }
    end_spinner();
    bc_process_finish(launch, 0);
}

static void ending_a_client_spares_the_daemons_that_it_started(void)
{
    bc_file_write("podman", "#!/bin/sh\n[ $1 = exec ] || exit 1\n(" SPINNER " &)\n"
                            "exec actor mark=client sleep-until=never\n");
    g_assert_no_errno(chmod("podman", 0755));
    g_autoptr(BcProcess) launch = bc_session_launch("./podman exec box program");
    const int daemon = bc_file_await_number("pid");
    const int client = bc_file_await_number("client");
    bc_session_do(0, "shutdown");
    bc_await_death(client);
    bc_run("bpfcollect profile --backend user -d 0.1 -o r --pid %d", daemon);
    end_spinner();
    bc_process_finish(launch, 0);
}

static void a_start_outlasts_a_launch_that_fails(void)
{
    bc_session_do(0, "start -o r");
    bc_session_do(1, "launch no-such-program");
    bc_session_assert_state("default", "waiting");
    bc_session_do(0, "launch actor spin=100");
    g_assert_cmpint(bc_samples_matching("r", "actor;*spin_for*"), >, 0);
}

static void a_report_that_was_removed_is_written_again(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
    bc_session_do(0, "start -o r");
    bc_await_samples("r", SPINNING);
    g_assert_no_errno(unlink("r.bpfrep"));
    bc_session_do(0, "stop");
    json_object_unref(bc_stats_read_whole("r"));
    g_assert_cmpint(bc_samples_matching("r", SPINNING), >, 0);
    end_spinner();
    bc_process_finish(launch, 0);
}

static int connect_to_session(void)
{
    glob_t found;
    g_assert_cmpint(glob("sessions/*.socket", 0, NULL, &found), ==, 0);
    struct sockaddr_un address = {AF_UNIX};
    g_strlcpy(address.sun_path, found.gl_pathv[0], sizeof address.sun_path);
    globfree(&found);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    g_assert_no_errno(connect(fd, (struct sockaddr *)&address, sizeof address));
    return fd;
}

static void silence_and_nonsense_do_not_disturb_a_recording(void)
{
    g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
    bc_session_do(0, "start -o r");
    const int silent = connect_to_session();
    const int garbled = connect_to_session();
    char reply[256];
    g_assert_cmpint(send(garbled, "stop", 4, 0), ==, 4);
    const ssize_t bytes = recv(garbled, reply, sizeof reply, 0);
    g_assert_nonnull(memmem(reply, MAX(bytes, 0), "malformed", 9));
    bc_await_samples("r", SPINNING);
    bc_session_do(0, "shutdown");
    json_object_unref(bc_stats_read_whole("r"));
    bc_process_finish(launch, 0);
    close(silent);
    close(garbled);
}

/* Root passes the folder's permissions, so only the check of its credentials can refuse it. */
static void another_user_cannot_control_a_session(void)
{
    struct stat folder;
    g_assert_no_errno(stat(".", &folder));
    if (folder.st_uid == geteuid()) {
        g_test_skip("it needs root, and a build that the user nobody can reach");
        return;
    }
    g_autoptr(BcProcess) launch = bc_session_launch(SPINNER);
    g_autoptr(BcProcess) theirs = bc_process_run(1, "bpfcollect shutdown");
    bc_assert_matches(theirs->err, "another user's");

    static const char request[] = "bpfcollect-session-1\0kind=3";
    const int fd = connect_to_session();
    char reply;
    send(fd, request, sizeof request, MSG_NOSIGNAL);
    g_assert_cmpint(recv(fd, &reply, 1, 0), <=, 0);
    close(fd);
    bc_session_assert_state("default", "idle");
    end_spinner();
    bc_process_finish(launch, 0);
}

static void a_link_or_an_open_folder_is_not_used(void)
{
    g_assert_no_errno(mkdir("elsewhere", 0700));
    g_assert_no_errno(symlink("elsewhere", "sessions"));
    g_autoptr(BcProcess) linked = bc_process_run(1, "bpfcollect launch actor mark=ran");
    bc_assert_matches(linked->err, "it is a link");
    bc_process_free(bc_process_run(1, "env BPFCOLLECT_SESSION_DIR=sessions/ bpfcollect start"));
    g_assert_no_errno(rmdir("elsewhere"));

    g_assert_no_errno(unlink("sessions"));
    g_assert_no_errno(mkdir("sessions", 0755));
    g_autoptr(BcProcess) open = bc_process_run(1, "bpfcollect start");
    bc_assert_matches(open->err, "others may use it");
    g_assert_no_errno(rmdir("sessions"));
    g_assert_false(bc_file_exists("ran"));
}

/* In a mount namespace with a /run and a /dev/shm of its own, and /tmp out of reach for writing. */
static void the_usual_folder_passes_over_a_planted_one(void)
{
    g_autoptr(BcProcess) probe = bc_process_start("unshare --mount true");
    BcPatience patience = bc_patience("unshare");
    while (bc_process_is_running(probe))
        bc_pause(patience);
    if (probe->status != 0 || bc_file_exists("/tmp/bpfcollect-0")) {
        g_test_skip("it needs a mount namespace, and no sessions of root's in /tmp");
        return;
    }
    bc_file_write("script", "mount -t tmpfs none /run; mount -t tmpfs none /dev/shm\n"
                            "mount --bind /tmp /tmp; mount -o remount,bind,ro /tmp\n"
                            "mkdir -m 700 /run/bpfcollect-0; chown nobody /run/bpfcollect-0\n"
                            "bpfcollect start --session kept -o /run/r\n"
                            "rmdir /run/bpfcollect-0\n"
                            "bpfcollect sessions list; stat -c %a /dev/shm/bpfcollect-0\n");
    g_autoptr(BcProcess) run =
        bc_process_run(0, "env -u BPFCOLLECT_SESSION_DIR unshare --mount sh -e script");
    bc_assert_matches(run->out, "^kept +waiting.*\n700$");
}

static void mistakes_are_refused_and_leave_nothing(void)
{
    static const struct {
        const char *words;
        int status;
        const char *pattern;
    } mistakes[] = {
        {"stop", 1, "no session 'default'"},
        {"shutdown --session '\033[2J'", 1, "no session '\\\\x1[bB]"},
        {"stop name", 2, "--session NAME"},
        {"start --session ''", 2, "1 to 255 bytes"},
        {"start ./program", 2, "goes to launch"},
        {"start -o -", 2, "to a file"},
        {"start -o /dev/null", 2, "to a file"},
        {"start -o missing/r", 1, "cannot create"},
        {"start --pid 1", 2, "no option --pid"},
        {"launch", 2, "say what to launch"},
        {"launch ./missing", 1, "cannot run"},
        {"sessions", 2, "list"},
        {"start", 0, "nothing is launched yet"},
        {"start", 1, "started already"},
        {"stop", 1, "nothing was launched"},
        {"start", 0, "nothing is launched yet"},
        {"launch ./missing", 1, "cannot run"},
        {"stop", 1, "nothing was launched"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(BcProcess) run = bc_session_run(mistakes[i].status, mistakes[i].words);
        bc_assert_matches(run->err, mistakes[i].pattern);
    }
    g_autoptr(BcProcess) homeless = bc_process_run(
        1, "sh -c 'mkdir gone; cd gone; rmdir ../gone; exec %s start'", bc_session_program());
    bc_assert_matches(homeless->err, "cannot find the current folder");
    g_assert_false(bc_file_exists("report1.bpfrep"));
    g_assert_no_errno(rmdir("sessions"));
}

#define ADD_FOR(way, name, test) \
    bc_session_add_for(&bc_session_ways[way], "/session-faults/" name, test)

int main(int argc, char **argv)
{
    bc_user_tests_init(&argc, &argv);
    bc_session_add_for_each("/session-faults/a-dead-session-is-cleared-and-its-report-kept",
                            a_dead_session_is_cleared_and_its_report_kept);
    ADD_FOR(2, "list-and-launch-clear-a-dead-session-too",
            list_and_launch_clear_a_dead_session_too);
    ADD_FOR(2, "no-command-waits-for-a-suspended-controller",
            no_command_waits_for_a_suspended_controller);
    ADD_FOR(0, "a-full-disk-ends-the-recording-and-not-the-session",
            a_full_disk_ends_the_recording_and_not_the_session);
    ADD_FOR(2, "each-report-says-that-it-has-only-an-engines-client",
            each_report_says_that_it_has_only_an_engines_client);
    ADD_FOR(0, "ending-a-client-spares-the-daemons-that-it-started",
            ending_a_client_spares_the_daemons_that_it_started);
    ADD_FOR(0, "a-start-outlasts-a-launch-that-fails", a_start_outlasts_a_launch_that_fails);
    ADD_FOR(0, "a-report-that-was-removed-is-written-again",
            a_report_that_was_removed_is_written_again);
    ADD_FOR(0, "silence-and-nonsense-do-not-disturb-a-recording",
            silence_and_nonsense_do_not_disturb_a_recording);
    ADD_FOR(2, "another-user-cannot-control-a-session", another_user_cannot_control_a_session);
    ADD_FOR(2, "a-link-or-an-open-folder-is-not-used", a_link_or_an_open_folder_is_not_used);
    ADD_FOR(0, "the-usual-folder-passes-over-a-planted-one",
            the_usual_folder_passes_over_a_planted_one);
    ADD_FOR(2, "mistakes-are-refused-and-leave-nothing", mistakes_are_refused_and_leave_nothing);
    return g_test_run();
}
