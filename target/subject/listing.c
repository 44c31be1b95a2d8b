#include "target/subject/listing.h"

#include "common/base/command-line.h"
#include "target/subject/account.h"
#include "target/subject/cgroup.h"
#include "target/subject/procfs.h"

#include <unistd.h>

#define MAX_COMMAND_BYTES 4096

static char *program_of(uint32_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
    return g_file_read_link(link, NULL);
}

/* A set of pids. */
static GHashTable *find_ourselves(void)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    g_autofree char *own_program = program_of(getpid());
    BcProcStat stat;
    for (uint32_t pid = getpid(); bc_procfs_stat(pid, pid, &stat); pid = stat.parent_pid) {
        g_autofree char *program = program_of(pid);
        if (g_strcmp0(program, own_program) != 0 || !g_hash_table_add(pids, GUINT_TO_POINTER(pid)))
            break;
    }
    return pids;
}

static const char *name_user(GHashTable *names, uint32_t uid)
{
    char *name = g_hash_table_lookup(names, GUINT_TO_POINTER(uid));
    if (!name) {
        g_autofree char *number = g_strdup_printf("%u", uid);
        g_autoptr(BcAccount) account = bc_account_find(number, NULL);
        name = g_strdup(account ? account->name : number);
        g_hash_table_insert(names, GUINT_TO_POINTER(uid), name);
    }
    return name;
}

static char *read_command(uint32_t tid, const BcProcStat *stat)
{
    size_t bytes = 0;
    g_autofree char *args = bc_procfs_read(&bytes, "/proc/%u/cmdline", tid);
    /* The kernel gives the size only to those who may trace the process. */
    if (stat->args_bytes)
        bytes = MIN(bytes, stat->args_bytes);
    while (bytes && !args[bytes - 1])
        bytes--;
    g_autofree char *line = bc_command_line_from_args(args, MIN(bytes, MAX_COMMAND_BYTES));
    return g_strconcat(line, bytes > MAX_COMMAND_BYTES ? " …" : "", NULL);
}

static BcListedProcess *read_process(uint32_t pid, GHashTable *user_names)
{
    /* First, since a process that has gone gives 0, which must not pass for root. */
    const uint32_t uid = bc_procfs_status_number(pid, "Uid");
    const uint32_t tid = bc_procfs_live_thread(pid);
    BcProcStat leader, live;
    if (!bc_procfs_stat(pid, pid, &leader) || leader.is_kernel ||
        !bc_procfs_stat(pid, tid, &live) || live.state == BC_STATE_ABSENT)
        return NULL;

    BcListedProcess *process = g_new(BcListedProcess, 1);
    *process = (BcListedProcess){
        .pid = pid,
        .user = g_strdup(name_user(user_names, uid)),
        .name = g_strdup(leader.name),
        .command = read_command(tid, &live),
        .cgroup = bc_cgroup_path_of_process(tid, NULL),
    };
    return process;
}

static void free_process(void *data)
{
    BcListedProcess *process = data;
    g_free(process->user);
    g_free(process->name);
    g_free(process->command);
    g_free(process->cgroup);
    g_free(process);
}

GPtrArray *bc_listing_take(void)
{
    GPtrArray *processes = g_ptr_array_new_with_free_func(free_process);
    g_autoptr(GHashTable) ourselves = find_ourselves();
    g_autoptr(GHashTable) user_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) pids = bc_procfs_processes();
    for (size_t i = 0; i < pids->len; i++) {
        const uint32_t pid = g_array_index(pids, uint32_t, i);
        if (g_hash_table_contains(ourselves, GUINT_TO_POINTER(pid)))
            continue;
        BcListedProcess *process = read_process(pid, user_names);
        if (process)
            g_ptr_array_add(processes, process);
    }
    return processes;
}
