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
    number_list called;           /* ports on loopback that nobody in the run is known to serve */
};

bool wires_open(struct wires *wires, struct error *error);
void wires_close(struct wires *wires);

/* Notes that a process connects. If that is sure to leave the run, it returns the address in words,
 * which the caller frees. Otherwise a survey will tell. */
char *wires_note_call(struct wires *wires, const struct sockaddr_storage *address);

/* Finds the connections anew, given the inodes of every socket of the run, kubetape's too. It
 * empties `called` of the ports that are served inside. Returns the port of a connection whose
 * other end is outside, or 0; or -1 if the kernel will not tell. */
typedef VECTOR(uint64_t) inode_list;
int wires_survey(struct wires *wires, inode_list *inodes);

/* Whether all that has been written has reached the other end, and so has woken its reader. */
bool wires_are_quiet(struct wires *wires);
