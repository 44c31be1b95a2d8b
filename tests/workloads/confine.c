/* Runs a command under a seccomp filter that makes the named system calls fail, as a container
 * engine's does, or as a kernel without them would.
 *
 *   confine perf_event_open=EPERM bpf=ENOSYS -- COMMAND...
 *
 * It exits with 2 where the command could not be started. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_RULES 16

typedef struct {
    const char *name;
    unsigned number;
} Named;

static const Named calls[] = {
    {"bpf", SYS_bpf},
    {"perf_event_open", SYS_perf_event_open},
    {"ptrace", SYS_ptrace},
    {"process_vm_readv", SYS_process_vm_readv},
    {"mount", SYS_mount},
    {"unshare", SYS_unshare},
    {"pidfd_open", SYS_pidfd_open},
    {NULL},
};

static const Named errors[] = {{"EPERM", EPERM}, {"EACCES", EACCES}, {"ENOSYS", ENOSYS}, {NULL}};

static _Noreturn void fail(const char *problem, const char *word)
{
    fprintf(stderr, "confine: %s: %s\nUsage: confine CALL=ERRNO... -- COMMAND...\n", problem, word);
    exit(2);
}

static unsigned number_of(const Named *list, const char *name)
{
    for (; name && list->name; list++)
        if (strcmp(list->name, name) == 0)
            return list->number;
    fail("unknown name", name ?: "(none)");
}

static int install(const struct sock_fprog *program)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program);
}

int main(int argc, char **argv)
{
    struct sock_filter code[2 + 2 * MAX_RULES] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    };
    struct sock_fprog program = {1, code};
    int at = 1;
    for (; at < argc && at <= MAX_RULES && strcmp(argv[at], "--") != 0; at++) {
        char *rule = argv[at];
        const unsigned call = number_of(calls, strsep(&rule, "="));
        const unsigned verdict = SECCOMP_RET_ERRNO | number_of(errors, rule);
        code[program.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
        code[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
    }
    code[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (at + 1 >= argc || strcmp(argv[at], "--") != 0)
        fail("missing", "-- COMMAND");

    /* No-new-privileges would also switch off sudo and file capabilities, so root does without. */
    if (install(&program) != 0 &&
        (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || install(&program) != 0))
        fail("cannot install the filter", strerror(errno));
    execvp(argv[at + 1], argv + at + 1);
    fail(strerror(errno), argv[at + 1]);
}
