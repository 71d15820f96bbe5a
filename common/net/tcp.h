/* Listening and connecting. */
#pragma once

#include "common/net/loop.h"

#include <netinet/in.h>

struct address {
    char host[256]; /* an IPv6 address has no brackets */
    int port;
};

/* "HOST:PORT" or "[IPV6]:PORT". The port may be left out if `default_port` is not negative. */
bool address_parse(struct text text, int default_port, struct address *address,
                   struct error *error);
char *address_format(const struct address *address); /* the caller frees it */

/* Whether it is "localhost" or a loopback address. No name is looked up. */
bool host_is_loopback(const char *host);

/* IPv4 is mapped into IPv6. Returns the address's own width in bits, or 0 for a name. */
int ip_parse(const char *host, struct in6_addr *ip);

/* Port 0 asks for any, and `address` then learns which. `on_accept` takes the descriptor. */
struct tcp_listener;
struct tcp_listener *tcp_listen(struct loop *loop, struct address *address,
                                void (*on_accept)(void *context, int descriptor), void *context,
                                struct error *error);
void tcp_listener_free(struct tcp_listener *listener);

/* A loopback port that stays ours while `*holder` is open, yet that a server which sets
 * SO_REUSEADDR can listen on. Returns 0 on failure. */
int tcp_reserve_port(int *holder, struct error *error);

/* Tries each address of the host. `done` comes once, later, unless the dial is cancelled, and
 * takes the descriptor, which is -1 if there is a `failure`. The dial is freed by then. */
struct tcp_dial;
typedef void tcp_dial_done(void *context, int descriptor, const char *failure);
struct tcp_dial *tcp_dial(struct loop *loop, const struct address *address, tcp_dial_done *done,
                          void *context);
void tcp_dial_cancel(struct tcp_dial *dial);
