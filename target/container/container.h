/* A container, as the path of its cgroup tells of it. Nothing here looks at the system. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    BC_CONTAINER_DOCKER,
    BC_CONTAINER_PODMAN,
    BC_CONTAINER_LXC, /* also LXD and Incus */
    BC_CONTAINER_CONTAINERD,
    BC_CONTAINER_KUBERNETES,
    BC_CONTAINER_OTHER, /* a bare id, as under Docker's --cgroup-parent */
} BcContainerKind;

typedef struct {
    BcContainerKind kind;
    char *id;     /* LXC has only names, which serve as its ids */
    char *name;   /* NULL until the engine has told it */
    char *cgroup; /* as /proc/PID/cgroup shows it */
} BcContainer;

BcContainer *bc_container_new(BcContainerKind kind, const char *id, const char *cgroup);

/* The innermost container that holds this cgroup, or NULL. */
BcContainer *bc_container_from_cgroup(const char *path);

void bc_container_free(BcContainer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcContainer, bc_container_free)

/* Its name, or else its id as the engines shorten it. It is fit to show. */
char *bc_container_label(const BcContainer *self);

/* Whether the text is a whole id of the usual form: 64 hexadecimal digits. */
bool bc_container_is_long_id(const char *text);

/* Such as "Docker". */
const char *bc_container_kind_name(BcContainerKind kind);
