#include "target/sources/user/reading.h"

#include "common/base/span.h"
#include "target/subject/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The rest of `ulimit -n` is for the binaries that the recorder holds open. */
#define MAX_KEPT_FDS 192

enum {
    SCHEDSTAT,
    STAT,
    STATUS
};

/* Fields of a stat file, counted from the one after the name. */
enum {
    STAT_MINOR_FAULTS = 7,
    STAT_MAJOR_FAULTS = 9,
    STAT_USER_TICKS = 11,
    STAT_SYSTEM_TICKS = 12,
    STAT_CPU = 36,
    N_STAT_FIELDS
};

typedef struct {
    char text[8192];
} Page;

static int kept_fds; /* atomic */

BcThreadFiles bc_thread_files(uint32_t tid)
{
    return (BcThreadFiles){tid, {-1, -1, -1}};
}

void bc_thread_files_close(BcThreadFiles *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->fds); i++) {
        if (self->fds[i] >= 0) {
            close(self->fds[i]);
            g_atomic_int_add(&kept_fds, -1);
        }
        self->fds[i] = -1;
    }
}

static bool read_file(BcThreadFiles *files, int which, Page *page)
{
    static const char *const names[] = {"schedstat", "stat", "status"};
    int fd = files->fds[which];
    if (fd < 0) {
        g_snprintf(page->text, sizeof page->text, "/proc/%u/task/%u/%s", files->tid, files->tid,
                   names[which]);
        fd = open(page->text, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return false;
        if (g_atomic_int_get(&kept_fds) < MAX_KEPT_FDS) {
            g_atomic_int_inc(&kept_fds);
            files->fds[which] = fd;
        }
    }
    const ssize_t bytes = pread(fd, page->text, sizeof page->text - 1, 0);
    if (files->fds[which] < 0)
        close(fd);
    page->text[MAX(bytes, 0)] = '\0';
    return bytes > 0;
}

static bool read_stat(BcThreadFiles *files, BcReading *reading, uint64_t fields[N_STAT_FIELDS])
{
    Page page;
    if (!read_file(files, STAT, &page))
        return false;
    const char *name = strchr(page.text, '(');
    char *at = strrchr(page.text, ')');
    if (!name || !at || strlen(at) < sizeof ") R")
        return false;
    *at = '\0';
    g_strlcpy(reading->name, name + 1, sizeof reading->name);
    reading->letter = at[2];
    at += strlen(") R");
    for (int i = 1; i < N_STAT_FIELDS; i++)
        fields[i] = strtoull(at, &at, 10);
    return true;
}

bool bc_reading_take_state(BcReading *self, BcThreadFiles *files)
{
    uint64_t fields[N_STAT_FIELDS];
    if (!read_stat(files, self, fields))
        return false;
    self->faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS];
    self->cpu = fields[STAT_CPU];
    return true;
}

/* The last number on the line. */
static uint64_t status_number(const Page *page, const char *key, int base)
{
    const char *line = strstr(page->text, key);
    if (!line)
        return 0;
    const char *at = strchrnul(line + 1, '\n');
    while (at > line && *at != '\t')
        at--;
    return strtoull(at, NULL, base);
}

bool bc_reading_take_status(BcReading *self, BcThreadFiles *files)
{
    Page page;
    if (!read_file(files, STATUS, &page))
        return false;
    self->sleeps = status_number(&page, "\nvoluntary_ctxt_switches:", 10);
    self->caught_signals = status_number(&page, "\nSigCgt:", 16);
    self->pid = status_number(&page, "\nTgid:", 10);
    self->parent_pid = status_number(&page, "\nPPid:", 10);
    self->ns_tid = status_number(&page, "\nNSpid:", 10) ?: files->tid;
    return self->pid;
}

static bool has_schedstat(void)
{
    /* Where it is built in and switched off, it is all zeros. */
    g_autofree char *text = bc_procfs_read(NULL, "/proc/self/schedstat");
    return text && !g_str_has_suffix(text, " 0\n");
}

bool bc_reading_has_fine_clocks(void)
{
    static gsize answer;
    if (g_once_init_enter(&answer))
        g_once_init_leave(&answer, 1 + has_schedstat());
    return answer == 2;
}

static bool take_coarse_clocks(BcReading *self, BcThreadFiles *files)
{
    Page page;
    BcReading unused;
    uint64_t fields[N_STAT_FIELDS];
    if (!read_stat(files, &unused, fields) || !read_file(files, STATUS, &page))
        return false;
    self->cpu_ns = (int64_t)(fields[STAT_USER_TICKS] + fields[STAT_SYSTEM_TICKS]) *
                   (BC_NS_PER_S / sysconf(_SC_CLK_TCK));

    /* These count the turns that have ended. */
    self->turns = status_number(&page, "\nvoluntary_ctxt_switches:", 10) +
                  status_number(&page, "\nnonvoluntary_ctxt_switches:", 10) +
                  (unused.letter == 'R');
    return true;
}

bool bc_reading_take_clocks(BcReading *self, BcThreadFiles *files)
{
    if (!bc_reading_has_fine_clocks())
        return take_coarse_clocks(self, files);
    Page page;
    if (!read_file(files, SCHEDSTAT, &page))
        return false;
    char *at = page.text;
    self->cpu_ns = strtoll(at, &at, 10);
    self->queued_ns = strtoll(at, &at, 10);
    self->turns = strtoull(at, &at, 10);
    return true;
}
