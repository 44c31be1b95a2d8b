/* Waits for the cgroup of a container that is being created.
 *
 * A client writes the id to its --cidfile before it starts the container. The runtime then makes
 * the cgroup, and has the rest of the container to set up before the program runs. */
#pragma once

#include "target/container/state-files.h"

typedef struct BcArrival BcArrival;

/* An id that the file holds already is another container's. */
BcArrival *bc_arrival_new(const BcContainerPlaces *places, const char *id_file);
void bc_arrival_free(BcArrival *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcArrival, bc_arrival_free)

/* Readable when a cgroup has been made; -1 where inotify is not to be had. */
int bc_arrival_fd(const BcArrival *self);

/* Returns NULL until the cgroup is there. It never waits. */
BcContainer *bc_arrival_look(BcArrival *self);

/* Whether the engine has got as far as to create the container. */
bool bc_arrival_has_id(const BcArrival *self);
