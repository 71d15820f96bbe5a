/* The TCP connections of a run, as the kernel's sock_diag tells of them: whether they all stay
 * inside it, and whether any bytes are on their way. */
#pragma once

#include "replay/clock/proc.h"

#include "common/base/error.h"

#include <linux/inet_diag.h>
#include <sys/socket.h>

/* One end of a connection. */
struct wire_end {
    struct inet_diag_req_v2 query;
    bool is_there, is_connecting;
    uint64_t unacknowledged, unsent, sent, received; /* a FIN counts as a byte */
};

struct wires {
    int netlink;
    VECTOR(struct wire_end) ends; /* sorted by their ports */
    number_list called;           /* ports on loopback that were tried in vain */
};

bool wires_open(struct wires *wires, struct error *error);
void wires_close(struct wires *wires);

/* Where a `connect` leads. */
struct destination {
    int port;      /* if it is on loopback */
    char *outside; /* in words, if it is sure to leave the run; the caller frees it */
};
struct destination wires_destination(const struct sockaddr_storage *address);

/* Of sockets. The functions below sort it. */
typedef VECTOR(uint64_t) inode_list;

/* Whether one of these sockets listens on the port, or only another. If none does, the port is
 * noted as `called`. */
enum listener { LISTENER_INSIDE, LISTENER_OUTSIDE, LISTENER_NONE };
enum listener wires_find_listener(struct wires *wires, int port, inode_list *inodes);

/* Finds the connections anew, given every socket of the run, kubetape's too. It empties `called` of
 * the ports that are now served inside. Returns the port of a connection whose other end is
 * outside, or 0; or -1 if the kernel will not tell. */
int wires_survey(struct wires *wires, inode_list *inodes);

/* Whether all that has been written has reached the other end, and so has woken its reader. */
bool wires_are_quiet(struct wires *wires);
