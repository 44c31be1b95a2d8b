/* Runs a command as Linux 4.9 or 4.15 would answer it: newer attributes of perf events are rejected
 * at the system call, and newer calls and requests are unknown.
 *
 *   old-kernel 4.9|4.15 COMMAND...
 *
 * It says on standard error which events it rejects. It cannot change what the kernel writes into a
 * ring. It exits with the command's status, or with 2 for a failure of its own. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first call after those of 4.15 that both architectures number alike. */
#define FIRST_NEWER_CALL 424

#define FLAGS_WORD 5

typedef struct {
    const char *name;
    unsigned n_flags, n_sample_types;
    int bpf_errno; /* JetPack 4 has no bpf(), and 4.15 none of the maps that we need */
} Release;

static const Release releases[] = {{"4.9", 28, 19, ENOSYS}, {"4.15", 29, 20, EINVAL}};
static const Release *release;
static int listener_fd;

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define RETURN_IF(test, value, action) \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), RETURN(action)

static void install_filter(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        RETURN_IF(BPF_JEQ, SYS_perf_event_open, SECCOMP_RET_USER_NOTIF),
        RETURN_IF(BPF_JEQ, SYS_bpf, SECCOMP_RET_ERRNO | release->bpf_errno),
        RETURN_IF(BPF_JGE, FIRST_NEWER_CALL, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
        RETURN(SECCOMP_RET_ALLOW),
        LOAD(args[1]),
        RETURN_IF(BPF_JEQ, PERF_EVENT_IOC_QUERY_BPF, SECCOMP_RET_ERRNO | ENOTTY),
        RETURN_IF(BPF_JEQ, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, SECCOMP_RET_ERRNO | ENOTTY),
        RETURN(SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener_fd =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    if (listener_fd < 0)
        err(2, "cannot install the filter");
}

/* Returns 0 or an errno. */
static int judge(const struct seccomp_notif *call)
{
    union {
        struct perf_event_attr attr;
        uint64_t words[sizeof(struct perf_event_attr) / sizeof(uint64_t)];
    } given;
    const struct iovec local = {&given, sizeof given};
    const struct iovec remote = {(void *)(uintptr_t)call->data.args[0], sizeof given};
    if (process_vm_readv(call->pid, &local, 1, &remote, 1, 0) != sizeof given)
        return EFAULT;

    for (size_t i = PERF_ATTR_SIZE_VER5 / sizeof(uint64_t); i < sizeof given / sizeof(uint64_t);
         i++)
        if (given.words[i])
            return E2BIG;
    if (given.words[FLAGS_WORD] >> release->n_flags ||
        given.attr.sample_type >> release->n_sample_types ||
        given.attr.read_format >= 2 * PERF_FORMAT_GROUP)
        return EINVAL;
    return 0;
}

static void *answer_calls(void *unused)
{
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;
        const int errnum = judge(&call);
        if (errnum)
            warnx("rejected a perf event: %s", strerror(errnum));
        struct seccomp_notif_resp answer = {
            .id = call.id,
            .error = -errnum,
            .flags = errnum ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE,
        };
        ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 2 && i < sizeof releases / sizeof *releases; i++)
        if (strcmp(argv[1], releases[i].name) == 0)
            release = &releases[i];
    if (!release)
        errx(2, "usage: old-kernel 4.9|4.15 COMMAND...");
    install_filter();

    const pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        err(2, "cannot run %s", argv[2]);
    }
    pthread_t thread;
    int status;
    if (child < 0 || pthread_create(&thread, NULL, answer_calls, NULL) != 0 ||
        waitpid(child, &status, 0) != child)
        errx(2, "cannot watch %s", argv[2]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
