/* How the collector gets to the target, and where it stays. */
#include "tests/lab/ssh/remote.h"

#define CACHED ".cache/bpfcollect/bpfcollect-arm64"
#define IDENTITY "stat -c '%%i %%y' /home/new/" CACHED

static void assert_is_the_collector(const char *path)
{
    g_autoptr(BcProcess) sum =
        bc_process_run(0, "sha256sum '%s/bpfcollect-arm64'", g_getenv("BPFCOLLECT_COLLECTORS"));
    g_string_truncate(sum->out, strcspn(sum->out->str, " "));
    bc_remote_assert_answer(sum->out->str, "sha256sum <%s | cut -d ' ' -f 1", path);
}

/* Returns whether the client announced a copy. */
static bool record_in_one_connection(const char *host)
{
    const int before = bc_ssh_guest_count_connections();
    g_autoptr(BcProcess) run =
        bc_process_run(0, "sh -c '" BC_PROFILE "%s --progress-fd 3 actor spin=50 3>&1'", host);
    g_assert_cmpint(bc_ssh_guest_count_connections() - before, ==, 1);
    bc_remote_assert_report("actor");
    bc_assert_matches(run->out, "\"ended\".*\"complete\": ?true.*\\n\\z");
    return bc_text_matches(run->out, "\"step\": ?\"copy\"");
}

static void the_collector_is_copied_once_to_a_private_cache(void)
{
    bc_remote_add_user("new");
    g_assert_true(record_in_one_connection("new@lab"));
    assert_is_the_collector("/home/new/" CACHED);
    bc_remote_assert_answer("new 700\nbpfcollect-arm64",
                            "cd /home/new/.cache/bpfcollect; stat -c '%%U %%a' .; ls -A");

    g_autofree char *identity = bc_ssh_guest_ask(IDENTITY);
    g_assert_false(record_in_one_connection("new@lab"));
    bc_remote_assert_answer(identity, IDENTITY);
}

/* The change keeps the size and the time, and the file still runs. */
static void a_changed_collector_is_replaced(void)
{
    const char *path = "/home/key/" CACHED;
    bc_ssh_guest_run("file=%s; touch -r $file /tmp/time; "
                     "printf x | dd of=$file bs=1 seek=15 conv=notrunc; touch -r /tmp/time $file",
                     path);
    g_assert_true(record_in_one_connection("lab-key"));
    assert_is_the_collector(path);
}

static void mount_home(const char *user, const char *options)
{
    bc_remote_add_user(user);
    bc_ssh_guest_run("mount -t tmpfs -o uid=$(id -u %s),mode=755,%s tmpfs /home/%s", user, options,
                     user);
}

static void a_home_that_cannot_serve_is_passed_over(const void *mount_options)
{
    mount_home("cramped", mount_options);
    bc_remote_record("cramped@lab");
    assert_is_the_collector("/var/tmp/bpfcollect-$(id -u cramped)/bpfcollect-arm64");
    bc_remote_assert_answer("700", "stat -c %%a /var/tmp/bpfcollect-$(id -u cramped)");
    bc_remote_assert_answer("", "find /home/cramped -type f");
}

/* Each shared place already has a folder of the cache's name, open to all and another user's. */
static void with_no_usable_folder_the_copy_fails(void)
{
    mount_home("homeless", "ro");
    bc_ssh_guest_run("for place in /var/tmp /tmp /dev/shm; do "
                     "install -d -o plain -m 777 $place/bpfcollect-$(id -u homeless); done");
    g_autoptr(BcProcess) run = bc_process_run(BC_FAILED, BC_PROFILE "homeless@lab true");
    bc_remote_assert_failure(run->err, "copy", "Read-only file system");
    bc_assert_matches(run->err, "--ssh-cache");
    bc_remote_assert_answer("", "find /var/tmp /tmp /dev/shm -user homeless");
}

static void a_named_folder_serves_as_the_cache(void)
{
    bc_remote_record("lab-key --ssh-cache \"/tmp/it's \\$mine\"");
    assert_is_the_collector("\"/tmp/it's \\$mine/bpfcollect-arm64\"");
    bc_ssh_guest_run("rm -r /tmp/it*mine");
}

static void a_busybox_target_records(void)
{
    bc_ssh_guest_run("rm -rf /home/busybox/.cache");
    bc_run(BC_PROFILE "lab-busybox /usr/bin/actor spin=50");
    bc_remote_assert_report("actor");
    assert_is_the_collector("/home/busybox/" CACHED);
}

/* Bash reads .bashrc when sshd starts it. The last words have no newline. */
static void a_login_script_may_print(const void *use)
{
    if (g_str_equal(use, "first"))
        bc_ssh_guest_run("rm -r /home/key/.cache");
    bc_ssh_guest_run("echo 'echo Welcome; echo Beware >&2; printf \"\\033[1m\\0x86_64\"' "
                     ">/home/key/.bashrc");
    bc_run("sh -c 'bpfcollect profile --ssh lab-key -o - actor >r.bpfrep'");
    bc_remote_assert_report("actor");
    g_autoptr(BcProcess) echo = bc_process_run(0, BC_PROFILE "lab-key echo only this");
    g_assert_cmpstr(echo->out->str, ==, "only this\n");
    bc_ssh_guest_run("rm /home/key/.bashrc");
}

void bc_add_cache_cases(void)
{
    BC_ADD_REMOTE(BC_QUICK, the_collector_is_copied_once_to_a_private_cache);
    BC_ADD_REMOTE_VARIANT(BC_QUICK, a_login_script_may_print, "cached");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, a_login_script_may_print, "first");
    BC_ADD_REMOTE(BC_QUICK, a_busybox_target_records);
    BC_ADD_REMOTE(BC_QUICK, a_changed_collector_is_replaced);
    BC_ADD_REMOTE_VARIANT(BC_SLOW, a_home_that_cannot_serve_is_passed_over, "ro");
    BC_ADD_REMOTE_VARIANT(BC_QUICK, a_home_that_cannot_serve_is_passed_over, "noexec");
    BC_ADD_REMOTE_VARIANT(BC_SLOW, a_home_that_cannot_serve_is_passed_over, "size=1m");
    BC_ADD_REMOTE(BC_QUICK, with_no_usable_folder_the_copy_fails);
    BC_ADD_REMOTE(BC_SLOW, a_named_folder_serves_as_the_cache);
}
