#include "common/symbols/rooted-file.h"
#include "tests/unit/symbols/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *name;
    GTestFunc run;
} Test;

static void link_to(const char *target, const char *path)
{
    g_assert_cmpint(symlink(target, fixture_scratch(path)), ==, 0);
}

static const char *content(int root_fd, const char *path)
{
    int fd = bc_rooted_open(root_fd, path);
    if (fd < 0)
        return "(refused)";
    char text[32] = "";
    g_assert_cmpint(read(fd, text, sizeof text - 1), >, 0);
    g_assert_cmpint(fcntl(fd, F_GETFL) & O_ACCMODE, ==, O_RDONLY);
    g_assert_cmpint(fcntl(fd, F_GETFD), ==, FD_CLOEXEC);
    close(fd);
    return g_intern_string(text);
}

static void test_stays_inside_the_root(void)
{
    const char *outside = fixture_write("outside", "outside", 7);
    fixture_write("root/lib/real/file", "inside", 6);
    link_to("/lib/real/file", "root/bin/absolute");
    link_to("../lib/real", "root/bin/folder");
    link_to("../../../../lib/real/file", "root/bin/climbing");
    link_to(outside, "root/out-absolute");
    link_to("../outside", "root/out-relative");
    link_to("..", "root/up");
    link_to("loop", "root/loop");
    g_assert_cmpint(mkfifo(fixture_scratch("root/fifo"), 0600), ==, 0);
    int root_fd = open(fixture_scratch("root"), O_PATH | O_CLOEXEC);

    const char *const inside[] = {
        "/lib/real/file", "lib//real/./file", "/../../lib/real/file",     "/bin/absolute",
        "/bin/climbing",  "/bin/folder/file", "/bin/folder/../real/file", "/up/lib/real/file",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(inside); i++)
        g_assert_cmpstr(content(root_fd, inside[i]), ==, "inside");

    const char *const refused[] = {
        outside,       "../outside", "/out-absolute", "/out-relative",
        "/up/outside", "/loop",      "/fifo",         "/lib",
        "/",           "",           "/missing",      "/lib/real/file/",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_cmpstr(content(root_fd, refused[i]), ==, "(refused)");
    close(root_fd);
}

/* A file's own text can name a path of any length, as .gnu_debugaltlink does. */
static void test_a_huge_path_is_refused(void)
{
    fixture_write("root/file", "inside", 6);
    g_autofree char *slashes = g_strnfill(1 << 20, '/');
    g_autofree char *path = g_strconcat(slashes, "file", NULL);
    const int root_fd = open(fixture_scratch("root"), O_PATH | O_CLOEXEC);
    g_assert_cmpint(bc_rooted_open(root_fd, path), ==, -1);
    g_assert_cmpint(errno, ==, ENAMETOOLONG);
    close(root_fd);
}

/* A container has a /proc, whose links lead to what is in no folder of its own. */
static void test_links_in_proc_do_not_lead_out(void)
{
    const int hidden_fd = memfd_create("outside", MFD_CLOEXEC);
    g_assert_cmpint(write(hidden_fd, "outside", 7), ==, 7);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", hidden_fd);
    const int root_fd = open("/", O_PATH | O_CLOEXEC);
    g_assert_cmpstr(content(-1, path), ==, "outside");
    g_assert_cmpstr(content(root_fd, path), ==, "(refused)");
    close(root_fd);
    close(hidden_fd);
}

/* No driver has this number, so opening it would fail with another error. */
static void test_a_device_is_not_opened(void)
{
    if (mknod(fixture_scratch("root/device"), S_IFCHR | 0600, makedev(0, 0)) != 0) {
        g_test_skip("making a device needs privileges");
        return;
    }
    const int root_fd = open(fixture_scratch("root"), O_PATH | O_CLOEXEC);
    g_assert_cmpint(bc_rooted_open(root_fd, "/device"), ==, -1);
    g_assert_cmpint(errno, ==, EINVAL);
    close(root_fd);
}

/* The collector may itself be in a root that has no /proc. */
static void test_stays_inside_the_root_without_proc(void)
{
    enum {
        CANNOT_CHROOT = 77
    };
    fixture_write("outside", "outside", 7);
    fixture_write("root/file", "inside", 6);
    link_to("/outside", "root/absolute");
    link_to("../outside", "root/relative");
    g_assert_cmpint(mkfifo(fixture_scratch("root/fifo"), 0600), ==, 0);
    const char *folder = fixture_scratch(".");

    const pid_t child = fork();
    if (child == 0) {
        if (chroot(folder) != 0 && (unshare(CLONE_NEWUSER) != 0 || chroot(folder) != 0))
            _exit(CANNOT_CHROOT);
        const int root_fd = open("/root", O_PATH | O_CLOEXEC);
        g_assert_cmpstr(content(root_fd, "/file"), ==, "inside");
        g_assert_cmpstr(content(root_fd, "/absolute"), ==, "(refused)");
        g_assert_cmpstr(content(root_fd, "/relative"), ==, "(refused)");
        g_assert_cmpstr(content(root_fd, "/fifo"), ==, "(refused)");
        _exit(0);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_CHROOT)
        g_test_skip("chroot needs root or a user namespace");
    else
        g_assert_cmpint(status, ==, 0);
}

/* A seccomp filter binds only the thread that installs it. */
static void *run_without_openat2(void *test)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat2, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        g_test_skip("this kernel has no seccomp filters, to hide openat2 with");
        return NULL;
    }
    g_assert_true(syscall(SYS_openat2, -1, "", NULL, 0) == -1 && errno == ENOSYS);
    ((const Test *)test)->run();
    return NULL;
}

static void test_without_openat2(const void *test)
{
    g_thread_join(g_thread_new("old-kernel", run_without_openat2, (void *)test));
}

static void test_opens_only_stored_files(void)
{
    g_assert_cmpstr(content(-1, fixture_write("file", "ours", 4)), ==, "ours");
    g_assert_cmpstr(content(-1, "/dev/zero"), ==, "(refused)");
    g_assert_cmpstr(content(-1, "/proc/self/status"), ==, "(refused)");
}

int main(int argc, char **argv)
{
    fixture_init(&argc, &argv);
    static const Test tests[] = {
        {"/rooted-file/stays-inside-the-root", test_stays_inside_the_root},
        {"/rooted-file/stays-inside-the-root-without-proc",
         test_stays_inside_the_root_without_proc},
        {"/rooted-file/links-in-proc-do-not-lead-out", test_links_in_proc_do_not_lead_out},
        {"/rooted-file/a-device-is-not-opened", test_a_device_is_not_opened},
        {"/rooted-file/a-huge-path-is-refused", test_a_huge_path_is_refused},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        g_autofree char *name = g_strconcat(tests[i].name, "-without-openat2", NULL);
        g_test_add_func(tests[i].name, tests[i].run);
        g_test_add_data_func(name, &tests[i], test_without_openat2);
    }
    g_test_add_func("/rooted-file/opens-only-stored-files", test_opens_only_stored_files);
    return g_test_run();
}
