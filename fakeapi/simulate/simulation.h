/* Stand-ins for the parts of a cluster that run outside its apiserver. They act as clients would,
 * a moment after each change, and no fault touches them. */
#pragma once

#include "fakeapi/fakeapi.h"

#define SIMULATORS "kubelet,gc,namespaces,volumes"

/* A further bit: a collector that deletes only what clients have created, such as the group of a
 * pod that has gone. What the user has put there stays as it was given. */
enum { SIMULATE_TIDYING = 1 << 8 };

/* Reads comma-separated names, or "all", into a set of bits. */
bool simulation_parse(const char *names, unsigned *chosen, struct error *error);

/* Starts with what the store holds now. NULL if none is chosen. Free it before `api`. */
struct simulation *simulation_start(struct fakeapi *api, unsigned chosen);
void simulation_free(struct simulation *simulation);

/* Adds ready nodes, named node-1 and so on. */
bool simulation_add_nodes(struct fakeapi *api, int64_t count, struct error *error);
