/* A program in a container on a Jetson-like target, started through Docker's client. */
#include "tests/lab/ssh/remote.h"

#include "tests/lab/python/app-answer.h"

enum {
    VISIT_MS = 300,
    VISIT_STATUS = 7,
};

/* A Jetson under JetPack 4 or 5 has cgroup v1. */
static void need_docker(void)
{
    bc_ssh_guest_run(
        "[ ! -e /tmp/dockerd.log ] || exit 0; exec </dev/null; mount -t tmpfs tmpfs "
        "/sys/fs/cgroup; "
        "for name in cpu,cpuacct cpuset memory pids devices freezer perf_event; do "
        "mkdir /sys/fs/cgroup/$name; mount -t cgroup -o $name cgroup /sys/fs/cgroup/$name; done; "
        "dockerd --iptables=false --ip6tables=false --bridge=none >/tmp/dockerd.log 2>&1 & "
        "until grep -q 'API listen' /tmp/dockerd.log; do kill -0 $!; sleep 1; done");
}

/* The image holds one program, and no shell. */
static void start_container(void)
{
    need_docker();
    bc_ssh_guest_run(
        "install -D /usr/bin/tenant /image/app/a; tar -C /image -c . | docker import - red; "
        "docker run -d --network none --name web red /app/a steady bystander");
}

static void docker_exec_records_the_program_from_its_start(void)
{
    start_container();
    bc_remote_use_askpass(0);
    g_autoptr(BcProcess) run = bc_process_run(
        VISIT_STATUS, BC_PROFILE "lab-key --sudo docker exec web /app/a once visitor %d %d",
        VISIT_MS, VISIT_STATUS);
    bc_remote_assert_report("visitor");

    g_autoptr(JsonObject) stats = bc_stats_read("r");
    JsonObject *visitor = bc_stats_thread(stats, "visitor");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, "perf");
    g_assert_cmpstr(bc_string(visitor, "container"), ==, "web");
    g_assert_cmpint(bc_int(visitor, "ns_pid"), ==, bc_output_number(run, 0));
    g_assert_cmpint(bc_int(visitor, "running_ns"), >=, VISIT_MS * BC_MS * 95 / 100);
    g_assert_null(bc_stats_find_thread(stats, "bystander"));
    g_assert_cmpint(bc_samples_matching("r", "visitor;_start;*;main;once;red_work*"), >, 0);
}

/* The target's own /usr/bin/python3 is 3.9, and the container's is 3.11. */
static void start_python_container(void)
{
    need_docker();
    bc_app_pack(".");
    bc_run("sh -c 'tar -c app | eval \"$BPFCOLLECT_SSH\" lab-root tar -x -C /tmp'");
    bc_ssh_guest_run("mkdir /old; tar -C /old -xf /share/roots/python3.9.tar; "
                     "cp /old/usr/bin/python3 /usr/bin; "
                     "find /old -name libexpat.so.1 -exec cp -L {} /usr/lib ';'; "

                     "mkdir /snake; tar -C /snake -xf /share/roots/python3.11.tar; "
                     "mv /tmp/app /snake; tar -C /snake -c . | docker import - snake; "
                     "docker run -d --network none --read-only -w /app --name den snake "
                     "python3 -c 'import os; os.read(os.pipe()[0], 1)'");
    bc_remote_assert_answer("3.9", "python3 -V | grep -o '3\\.[0-9]*' | head -n 1");
}

static void docker_exec_gives_the_python_frames_of_the_container(void)
{
    start_python_container();
    g_autoptr(BcProcess) run =
        bc_process_run(0, BC_PROFILE "lab-admin --sudo docker exec den python3 app.py 6000");
    bc_remote_assert_report("python3");

    g_autoptr(JsonObject) stats = bc_stats_read("r");
    g_assert_cmpstr(bc_string(stats, "backend"), ==, "perf");
    g_assert_cmpstr(bc_string(bc_stats_thread(stats, "python3"), "container"), ==, "den");
    bc_app_assert_answer(stats, run->out);
    /* It was recorded from its start. */
    g_assert_cmpint(bc_samples_matching("r", "python3;*;Py_InitializeFromConfig;*"), >, 0);
}

void bc_add_container_cases(void)
{
    BC_ADD_REMOTE(BC_JETSON, docker_exec_gives_the_python_frames_of_the_container);
    BC_ADD_REMOTE(BC_JETSON, docker_exec_records_the_program_from_its_start);
}
