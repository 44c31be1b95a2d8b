#include "target/jit/process-code.h"

#include <unistd.h>

/* The map is looked for after this fraction of the process's age, within the two limits. */
#define SEARCHES_PER_AGE 8
#define MIN_SEARCH_INTERVAL_NS (5 * BC_NS_PER_MS)
#define MAX_SEARCH_INTERVAL_NS BC_NS_PER_S

#define MAX_ANCESTORS 8

struct BcProcessCode {
    int64_t born_ns;
    int64_t ended_ns;
    BcProcessCode *parent;
    unsigned n_ancestors;

    BcMapFinder *finder;
    BcMapOutcome outcome;
    int64_t next_search_ns;
    BcCodeFile *files[2]; /* by format */
    bool writes_snapshots;

    int64_t looked_ns;
    uint64_t revision;
    bool has_ended;
    bool owes_last_look;
    BcMoment last_moment;
};

BcProcessCode *bc_process_code_new(const BcJitOwner *owner, int64_t born_ns, BcProcessCode *parent)
{
    BcProcessCode *self = g_rc_box_new0(BcProcessCode);
    self->born_ns = self->looked_ns = born_ns;
    self->ended_ns = INT64_MAX;
    self->finder = bc_map_finder_new(owner, born_ns);
    if (parent && parent->n_ancestors < MAX_ANCESTORS) {
        self->parent = g_rc_box_acquire(parent);
        self->n_ancestors = parent->n_ancestors + 1;
    }
    return self;
}

static void clear(void *data)
{
    BcProcessCode *self = data;
    g_clear_pointer(&self->parent, bc_process_code_unref);
    g_clear_pointer(&self->files[BC_CODE_FILE_MAP], bc_code_file_free);
    g_clear_pointer(&self->files[BC_CODE_FILE_DUMP], bc_code_file_free);
    bc_map_finder_free(self->finder);
}

void bc_process_code_unref(BcProcessCode *self)
{
    g_rc_box_release_full(self, clear);
}

void bc_process_code_expect_snapshots(BcProcessCode *self)
{
    self->writes_snapshots = true;
    if (self->files[BC_CODE_FILE_MAP])
        bc_code_file_expect_snapshots(self->files[BC_CODE_FILE_MAP]);
}

bool bc_process_code_writes_snapshots(const BcProcessCode *self)
{
    return self->writes_snapshots;
}

static void adopt(BcProcessCode *self, BcCodeFormat format, int fd)
{
    if (self->files[format] && bc_code_file_is_same(self->files[format], fd)) {
        close(fd);
        return;
    }
    g_clear_pointer(&self->files[format], bc_code_file_free);
    self->files[format] = bc_code_file_new(fd, format, self->born_ns);
    if (self->writes_snapshots)
        bc_process_code_expect_snapshots(self);
}

void bc_process_code_set_dump(BcProcessCode *self, int fd)
{
    adopt(self, BC_CODE_FILE_DUMP, fd);
}

static void search(BcProcessCode *self, BcMoment now)
{
    int fd;
    self->outcome = bc_map_finder_open(self->finder, now, &fd);
    if (self->outcome == BC_MAP_FOUND)
        adopt(self, BC_CODE_FILE_MAP, fd);
    self->next_search_ns = now.ns + CLAMP((now.ns - self->born_ns) / SEARCHES_PER_AGE,
                                          MIN_SEARCH_INTERVAL_NS, MAX_SEARCH_INTERVAL_NS);
}

static void look(BcProcessCode *self, BcMoment now)
{
    self->looked_ns = now.ns;
    for (size_t i = 0; i < G_N_ELEMENTS(self->files); i++)
        if (self->files[i])
            bc_code_file_look(self->files[i], now, self->ended_ns);
}

static bool read_own(BcProcessCode *self)
{
    bool has_read = false;
    for (size_t i = 0; i < G_N_ELEMENTS(self->files); i++) {
        if (self->files[i] && bc_code_file_has_backlog(self->files[i])) {
            bc_code_file_read_some(self->files[i]);
            self->revision += !bc_code_file_has_backlog(self->files[i]);
            has_read = true;
        }
    }
    if (has_read || !self->owes_last_look)
        return has_read;
    self->owes_last_look = false;
    look(self, self->last_moment);
    return true;
}

bool bc_process_code_read_some(BcProcessCode *self)
{
    for (; self; self = self->parent)
        if (read_own(self))
            return true;
    return false;
}

static void refresh_own(BcProcessCode *self, BcMoment now)
{
    if (!self->has_ended && now.ns >= self->next_search_ns)
        search(self, now);
    if (!self->has_ended)
        look(self, now);
    read_own(self);
}

void bc_process_code_refresh(BcProcessCode *self, BcMoment now)
{
    for (; self; self = self->parent)
        refresh_own(self, now);
}

void bc_process_code_end(BcProcessCode *self, BcMoment now, int64_t ended_ns)
{
    self->has_ended = true;
    self->ended_ns = ended_ns;
    search(self, now);

    /* A file that has a backlog cannot be looked at yet. */
    self->owes_last_look = true;
    self->last_moment = now;
    read_own(self);
}

int64_t bc_process_code_looked_ns(const BcProcessCode *self)
{
    return self->looked_ns;
}

uint64_t bc_process_code_revision(const BcProcessCode *self)
{
    uint64_t revision = 0;
    for (; self; self = self->parent)
        revision += self->revision;
    return revision;
}

static BcCodeAnswer ask(const BcCodeFile *file, uint64_t address, BcSpan during, bool was_replaced)
{
    BcCodeAnswer answer = {file, .is_final = true};
    if (!file || bc_code_file_fault(file) == BC_CODE_FILE_DAMAGED)
        return answer;
    answer.piece = bc_code_file_find(file, address, during, &answer.is_in_doubt);
    answer.is_final = bc_code_file_complete_ns(file) >= during.end_ns;
    if (answer.piece && was_replaced && answer.piece->born.end_ns > during.end_ns)
        answer = (BcCodeAnswer){file, .is_in_doubt = true, .is_final = answer.is_final};
    return answer;
}

static bool agree(const BcPiece *a, const BcPiece *b)
{
    return a && b && a->start == b->start && a->label_hash == b->label_hash;
}

/* The dump has times and lines, but V8 writes it only every 2 MB, and its map at once. */
static BcCodeAnswer find_own(const BcProcessCode *self, uint64_t address, BcSpan during,
                             bool was_replaced)
{
    const BcCodeAnswer map = ask(self->files[BC_CODE_FILE_MAP], address, during, was_replaced);
    const BcCodeAnswer dump = ask(self->files[BC_CODE_FILE_DUMP], address, during, was_replaced);
    const bool map_knows = map.piece || map.is_in_doubt;
    const bool dump_knows = dump.piece || dump.is_in_doubt;
    BcCodeAnswer answer =
        !map_knows || agree(map.piece, dump.piece) || (dump_knows && dump.is_final) ? dump : map;
    answer.is_final = map.is_final && dump.is_final;
    answer.awaits_dump = !dump.is_final && !map.piece;
    return answer;
}

BcCodeAnswer bc_process_code_find(const BcProcessCode *self, uint64_t address, BcSpan during,
                                  bool was_replaced)
{
    BcCodeAnswer answer = find_own(self, address, during, was_replaced);
    for (; self->parent && !answer.piece && !answer.is_in_doubt; self = self->parent) {
        const BcCodeAnswer own = answer;
        answer =
            find_own(self->parent, address, (BcSpan){self->born_ns, self->born_ns}, was_replaced);
        answer.is_final &= own.is_final;
        answer.awaits_dump = own.awaits_dump;
    }
    return answer;
}

BcCodeFile *bc_process_code_file(const BcProcessCode *self, BcCodeFormat format)
{
    return self->files[format];
}

bool bc_process_code_is_listed(const BcProcessCode *self)
{
    for (; self; self = self->parent)
        for (size_t i = 0; i < G_N_ELEMENTS(self->files); i++)
            if (self->files[i] && bc_code_file_count(self->files[i]))
                return true;
    return false;
}

BcMapOutcome bc_process_code_map_outcome(const BcProcessCode *self, const char **path)
{
    *path = bc_map_finder_path(self->finder);
    return self->outcome;
}
