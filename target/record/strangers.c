#include "target/record/strangers.h"

#include "kernel-bpf/record.h"
#include "target/record/roster.h"

/* Their exits are not seen, so all are forgotten whenever there are this many. */
#define MAX_STRANGERS 4096

typedef struct {
    BcCatalog *catalog;
    uint32_t pid;
    uint32_t process_id;
    uint32_t thread_id;
    char name[BC_COMM_BYTES + 1];
} Stranger;

struct BcStrangers {
    BcCatalog *catalog;
    GHashTable *by_tid;
};

static void retire(void *data)
{
    Stranger *stranger = data;
    bc_catalog_retire_thread(stranger->catalog, stranger->thread_id);
    bc_catalog_retire_process(stranger->catalog, stranger->process_id);
    g_free(stranger);
}

BcStrangers *bc_strangers_new(BcCatalog *catalog)
{
    BcStrangers *self = g_new0(BcStrangers, 1);
    self->catalog = catalog;
    self->by_tid = g_hash_table_new_full(NULL, NULL, NULL, retire);
    return self;
}

void bc_strangers_free(BcStrangers *self)
{
    g_hash_table_unref(self->by_tid);
    g_free(self);
}

static uint32_t put_process(BcStrangers *self, BcResidents *residents, uint32_t pid,
                            const char *name)
{
    bool has_gone;
    g_autoptr(BcHome) home =
        residents && pid ? bc_residents_locate(residents, pid, &has_gone) : NULL;
    const BcProcessRow row = {
        .pid = pid,
        .flags = BC_PROCESS_OUTSIDE,
        .name = name,
        .container = home ? bc_home_label(home) : NULL,
    };
    return bc_catalog_put_process(self->catalog, &row);
}

uint32_t bc_strangers_get(BcStrangers *self, BcResidents *residents, uint32_t pid, uint32_t tid,
                          const char *name)
{
    Stranger *stranger = g_hash_table_lookup(self->by_tid, GUINT_TO_POINTER(tid));
    if (stranger && stranger->pid == pid && g_str_equal(stranger->name, name))
        return stranger->thread_id;
    if (g_hash_table_size(self->by_tid) == MAX_STRANGERS)
        g_hash_table_remove_all(self->by_tid);

    stranger = g_new(Stranger, 1);
    *stranger = (Stranger){self->catalog, pid};
    g_strlcpy(stranger->name, name, sizeof stranger->name);
    stranger->process_id = put_process(self, residents, bc_roster_shown_id(pid), name);
    stranger->thread_id = bc_catalog_put_thread(
        self->catalog, &(BcThreadRow){0, stranger->process_id, bc_roster_shown_id(tid), name});
    g_hash_table_insert(self->by_tid, GUINT_TO_POINTER(tid), stranger);
    return stranger->thread_id;
}
