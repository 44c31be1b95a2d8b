#include "target/container/container.h"

#include "common/base/safe-text.h"

#include <string.h>

#define LONG_ID_DIGITS 64
#define SHORT_ID_DIGITS 12
#define LXC_PAYLOAD "lxc.payload"

/* What precedes the id in a folder's name. A monitor, as in libpod-conmon-ID, has none of them. */
static const struct {
    const char *prefix;
    BcContainerKind kind;
} prefixes[] = {
    {"docker-", BC_CONTAINER_DOCKER},      {"libpod-", BC_CONTAINER_PODMAN},
    {"nerdctl-", BC_CONTAINER_CONTAINERD}, {"cri-containerd-", BC_CONTAINER_KUBERNETES},
    {"crio-", BC_CONTAINER_KUBERNETES},
};

BcContainer *bc_container_new(BcContainerKind kind, const char *id, const char *cgroup)
{
    BcContainer *self = g_new(BcContainer, 1);
    *self = (BcContainer){kind, g_strdup(id), kind == BC_CONTAINER_LXC ? g_strdup(id) : NULL,
                          g_strdup(cgroup)};
    return self;
}

void bc_container_free(BcContainer *self)
{
    g_free(self->id);
    g_free(self->name);
    g_free(self->cgroup);
    g_free(self);
}

bool bc_container_is_long_id(const char *text)
{
    return strspn(text, "0123456789abcdef") == LONG_ID_DIGITS && !text[LONG_ID_DIGITS];
}

/* LXC 4 has lxc.payload.NAME, LXC 3 lxc.payload/NAME, and older ones and Proxmox /lxc/NAME. */
static char *lxc_name(const char *parent_path, const char *folder)
{
    if (g_str_has_prefix(folder, LXC_PAYLOAD "."))
        return g_strdup(folder + strlen(LXC_PAYLOAD "."));
    return g_str_has_suffix(parent_path, "/" LXC_PAYLOAD) || g_str_equal(parent_path, "/lxc")
               ? g_strdup(folder)
               : NULL;
}

static BcContainer *from_last_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *parent_path = g_strndup(path, slash - path);
    g_autofree char *folder = g_strdup(slash + 1);
    g_autofree char *name = lxc_name(parent_path, folder);
    if (name)
        return *name ? bc_container_new(BC_CONTAINER_LXC, name, path) : NULL;

    if (g_str_has_suffix(folder, ".scope"))
        *strrchr(folder, '.') = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        const size_t skipped = strlen(prefixes[i].prefix);
        if (g_str_has_prefix(folder, prefixes[i].prefix) &&
            bc_container_is_long_id(folder + skipped))
            return bc_container_new(prefixes[i].kind, folder + skipped, path);
    }

    /* SLICE:RUNTIME:ID is systemd's notation, taken for a name by a cgroupfs driver. */
    const char *colon = strrchr(folder, ':');
    const char *id = colon ? colon + 1 : folder;
    if (!bc_container_is_long_id(id))
        return NULL;
    if (g_str_has_suffix(parent_path, "/docker"))
        return bc_container_new(BC_CONTAINER_DOCKER, id, path);
    return bc_container_new(strstr(path, "kubepods") ? BC_CONTAINER_KUBERNETES : BC_CONTAINER_OTHER,
                            id, path);
}

BcContainer *bc_container_from_cgroup(const char *path)
{
    g_autofree char *rest = g_strdup(path);
    for (char *slash; (slash = strrchr(rest, '/')); *slash = '\0') {
        BcContainer *self = from_last_folder(rest);
        if (self)
            return self;
    }
    return NULL;
}

char *bc_container_label(const BcContainer *self)
{
    if (!self->name && bc_container_is_long_id(self->id))
        return g_strndup(self->id, SHORT_ID_DIGITS);
    return bc_safe_text(self->name ?: self->id);
}

const char *bc_container_kind_name(BcContainerKind kind)
{
    static const char *const names[] = {
        [BC_CONTAINER_DOCKER] = "Docker",
        [BC_CONTAINER_PODMAN] = "Podman",
        [BC_CONTAINER_LXC] = "LXC",
        [BC_CONTAINER_CONTAINERD] = "containerd",
        [BC_CONTAINER_KUBERNETES] = "Kubernetes",
        [BC_CONTAINER_OTHER] = "unknown engine",
    };
    return names[kind];
}
