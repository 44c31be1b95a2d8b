#include "target/container/client.h"

#include "target/container/arrival.h"
#include "target/container/census.h"
#include "target/container/client-query.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct BcClient {
    const BcContainerPlaces *places;
    BcClientLine line;
    GPtrArray *command;
    BcBarrier barrier;
    BcContainer *container;
    BcArrival *arrival;
    char *own_folder; /* for a --cidfile of our own */
    char *own_id_file;
};

static GPtrArray *copy_words(char *const *words, size_t count)
{
    GPtrArray *copy = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(copy, g_strdup(words[i]));
    return copy;
}

static BcContainer *take_running(const BcClient *self, const char *id)
{
    g_autoptr(GPtrArray) containers = bc_census_take(self->places);
    for (size_t i = 0; i < containers->len; i++)
        if (g_str_equal(((BcContainer *)containers->pdata[i])->id, id))
            return g_ptr_array_steal_index(containers, i);
    return NULL;
}

/* The client knows which engine its options, settings and environment lead to, and we do not. */
static char *ask(const BcClient *self, const char *const *question, const BcAccount *account)
{
    g_autoptr(GPtrArray) words = copy_words(bc_client_command(self), self->line.verb_index);
    g_ptr_array_extend_and_steal(
        words, copy_words((char **)question, g_strv_length((char **)question) + 1));
    return bc_client_query((char **)words->pdata, account);
}

static char *inspect(const BcClient *self, const BcAccount *account)
{
    const char *const question[] = {
        "container", "inspect", "--format", "{{.Id}} {{.Name}}", self->line.container, NULL,
    };
    return ask(self, question, account);
}

static void find_by_asking(BcClient *self, const BcAccount *account)
{
    g_autofree char *answer = self->line.container ? inspect(self, account) : NULL;
    g_autofree char *id = answer ? g_strndup(answer, strcspn(answer, " \n")) : NULL;
    if (!id || !bc_container_is_long_id(id)) {
        self->barrier = BC_BARRIER_UNTOLD;
        return;
    }
    self->container = take_running(self, id);
    if (!self->container)
        self->barrier = BC_BARRIER_NOT_HERE;
    else if (!self->container->name)
        self->container->name = bc_client_query_name_of(answer, id);
}

static void find_by_lxc_name(BcClient *self)
{
    const BcClientLine *line = &self->line;
    g_autofree char *name = line->project && !g_str_equal(line->project, "default")
                                ? g_strconcat(line->project, "_", line->container, NULL)
                                : g_strdup(line->container);
    self->container = take_running(self, name);
    if (!self->container)
        self->barrier = BC_BARRIER_NOT_HERE;
}

static bool is_snap(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path && strstr(path, "/snap/bin/");
}

/* Gives the folder to whoever the client will be. */
static bool give_away(const char *folder, const char *sudo_user, const BcAccount *account)
{
    g_autoptr(BcAccount) other = sudo_user ? bc_account_find(sudo_user, NULL) : NULL;
    const BcAccount *owner = sudo_user ? other : account;
    return owner ? chown(folder, owner->uid, owner->gid) == 0 : !sudo_user;
}

static bool add_id_file(BcClient *self, const BcAccount *account)
{
    g_autofree char *pattern = g_build_filename(g_get_tmp_dir(), "bpfcollect-XXXXXX", NULL);
    self->own_folder = g_strdup(mkdtemp(pattern));
    if (!self->own_folder || !give_away(self->own_folder, self->line.user, account))
        return false;
    self->own_id_file = g_build_filename(self->own_folder, "id", NULL);
    g_ptr_array_insert(self->command, (int)self->line.options_index,
                       g_strconcat("--cidfile=", self->own_id_file, NULL));
    return true;
}

static void expect_container(BcClient *self, char **argv, const BcAccount *account)
{
    if (!self->line.id_file && is_snap(argv[self->line.program_index]))
        self->barrier = BC_BARRIER_SNAP;
    else if (!self->line.id_file && !add_id_file(self, account))
        self->barrier = BC_BARRIER_UNTOLD;
    else
        self->arrival = bc_arrival_new(self->places, self->line.id_file ?: self->own_id_file);
}

BcClient *bc_client_new(const BcContainerPlaces *places, char **argv, const BcAccount *account)
{
    BcClientLine line;
    if (!bc_client_line_parse(&line, argv, environ))
        return NULL;
    BcClient *self = g_new0(BcClient, 1);
    self->places = places;
    self->line = line;
    self->command = copy_words(argv, g_strv_length(argv) + 1);

    if (line.starter == BC_CLIENT_REMOTE)
        self->barrier = BC_BARRIER_REMOTE;
    else if (line.starter == BC_CLIENT_UNFOLLOWED)
        self->barrier = BC_BARRIER_UNFOLLOWED;
    else if (line.user && geteuid())
        self->barrier = BC_BARRIER_PRIVILEGES;
    else if (line.action == BC_CLIENT_CREATES)
        expect_container(self, argv, account);
    else if (line.kind == BC_CONTAINER_LXC)
        find_by_lxc_name(self);
    else
        find_by_asking(self, account);
    return self;
}

void bc_client_free(BcClient *self)
{
    if (self->own_id_file)
        unlink(self->own_id_file);
    if (self->own_folder)
        rmdir(self->own_folder);
    g_clear_pointer(&self->arrival, bc_arrival_free);
    g_clear_pointer(&self->container, bc_container_free);
    g_ptr_array_unref(self->command);
    g_free(self->own_id_file);
    g_free(self->own_folder);
    g_free(self);
}

const BcClientLine *bc_client_line(const BcClient *self)
{
    return &self->line;
}

char **bc_client_command(const BcClient *self)
{
    return (char **)self->command->pdata;
}

const BcContainer *bc_client_container(BcClient *self)
{
    if (self->arrival && !self->container)
        self->container = bc_arrival_look(self->arrival);
    return self->container;
}

int bc_client_fd(const BcClient *self)
{
    return self->arrival ? bc_arrival_fd(self->arrival) : -1;
}

static bool info_has(const BcClient *self, const BcAccount *account, const char *format,
                     const char *text)
{
    const char *const question[] = {"info", "--format", format, NULL};
    g_autofree char *answer = ask(self, question, account);
    return answer && strstr(answer, text);
}

/* Podman can be installed as `docker`. */
bool bc_client_is_rootless(const BcClient *self, const BcAccount *account)
{
    return (self->line.kind != BC_CONTAINER_PODMAN &&
            info_has(self, account, "{{.SecurityOptions}}", "name=rootless")) ||
           info_has(self, account, "{{.Host.Security.Rootless}}", "true");
}

BcBarrier bc_client_barrier(const BcClient *self, bool has_run)
{
    /* Its program is followed as any descendant is, in whatever container. */
    if (self->line.starter == BC_CLIENT_ITSELF && self->barrier != BC_BARRIER_PRIVILEGES)
        return BC_BARRIER_NONE;
    if (has_run && self->arrival && !self->container)
        return bc_arrival_has_id(self->arrival) ? BC_BARRIER_NOT_HERE : BC_BARRIER_UNTOLD;
    return self->barrier;
}
