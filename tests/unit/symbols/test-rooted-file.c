#include "common/symbols/rooted-file.h"
#include "tests/unit/symbols/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* A seccomp filter binds only the thread that installs it. */
static void *run_without_openat2(void *unused)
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
    test_stays_inside_the_root();
    return NULL;
}

static void test_stays_inside_the_root_without_openat2(void)
{
    g_thread_join(g_thread_new("old-kernel", run_without_openat2, NULL));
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
    g_test_add_func("/rooted-file/stays-inside-the-root", test_stays_inside_the_root);
    g_test_add_func("/rooted-file/stays-inside-the-root-without-openat2",
                    test_stays_inside_the_root_without_openat2);
    g_test_add_func("/rooted-file/opens-only-stored-files", test_opens_only_stored_files);
    return g_test_run();
}
