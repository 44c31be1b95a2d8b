/* Libraries, threads and programs that come and go. */
#include "tests/workloads/cases/scene.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>

/* The outermost return address. An unwinder that is misled to it believes that it has finished. */
static void *root_address(void)
{
    void *frames[32];
    return frames[backtrace(frames, 32) - 1];
}

static void *bait;

/* Runs an edition's library, and prints where its code was. */
static FRAME void visit(const char *path, int ms)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());
    void (*run)(int, void *) = dlsym(library, "run");
    printf("%p\n", run);
    run(ms, bait);
    dlclose(library);
}

static FRAME void visit_as_red(const char *path, int ms)
{
    visit(path, ms);
}

static FRAME void visit_as_tan(const char *path, int ms)
{
    visit(path, ms);
}

/* Arguments: ROUNDS MS RED-LIBRARY TAN-LIBRARY [bait]. */
static FRAME void alternate(char **args)
{
    bait = args[4] ? root_address() : NULL;
    for (int round = number(args[0]); round > 0; round--) {
        visit_as_red(args[2], number(args[1]));
        visit_as_tan(args[3], number(args[1]));
    }
}

static FRAME void *run_heir(void *command)
{
    char **argv = command;
    take_name("heir");
    await_blocked(getpid(), SYS_futex);
    leaf(2);
    execvp(argv[0], argv);
    err(1, "cannot run %s", argv[0]);
}

/* A second thread replaces the program with the arguments' command. */
static FRAME void exec_from_thread(char **args)
{
    printf("%d\n", getpid());
    pthread_join(spawn(run_heir, args), NULL);
}

static pthread_t leader;

static FRAME void *run_survivor(void *data)
{
    char **args = data;
    take_name("survivor");
    pthread_join(leader, NULL);
    sleep_ms(20);
    puts("alone");
    visit(args[0], number(args[1]));
    leaf(2);
    return NULL;
}

/* Arguments: LIBRARY MS, which a thread opens and runs once the main thread has gone. */
static FRAME void leader_exits(char **args)
{
    leader = pthread_self();
    spawn(run_survivor, args);
    pthread_exit(NULL);
}

static pthread_barrier_t gathered;

static FRAME void *run_sleeper(void *unused)
{
    take_name("sleeper");
    pthread_barrier_wait(&gathered);
    for (;;)
        pause();
    return NULL;
}

/* Unlike the CPU clock, this includes time that a hypervisor stole. */
static int64_t task_clock_ns(void)
{
    static int fd = -1;
    struct perf_event_attr clock = {
        .size = sizeof clock, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};
    if (fd < 0)
        fd = syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
    int64_t ns;
    must(read(fd, &ns, sizeof ns) == sizeof ns, "read the task clock");
    return ns;
}

/* Starts 1,000 sleepers, and at SIGUSR1 is busy for two seconds. Then prints the process's CPU time
 * before and after that, and the time stolen during it. */
static FRAME void crowd(char **args)
{
    enum {
        SLEEPERS = 1000
    };
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    pthread_barrier_init(&gathered, NULL, SLEEPERS + 1);
    for (int i = 0; i < SLEEPERS; i++)
        spawn(run_sleeper, NULL);
    pthread_barrier_wait(&gathered);
    task_clock_ns();
    printf("%d ready\n", getpid());
    while (sigwaitinfo(&go, NULL) < 0)
        ;

    int64_t before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t stolen_ns = thread_cpu_ns() - task_clock_ns();
    burn_ms(2000);
    stolen_ns += task_clock_ns() - thread_cpu_ns();
    printf("%ld %ld %ld done\n", before_ns, clock_ns(CLOCK_PROCESS_CPUTIME_ID), stolen_ns);
    pause();
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"alternate", alternate},
        {"exec-from-thread", exec_from_thread},
        {"leader-exits", leader_exits},
        {"crowd", crowd},
        {0},
    };
    choose_scene(scenes, argv)->play(argv + 2);
    return 0;
}
