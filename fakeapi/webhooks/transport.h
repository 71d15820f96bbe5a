/* How calls leave the server, which does no I/O itself; and where the user wants them to go. */
#pragma once

#include "common/net/stream.h"
#include "common/net/tcp.h"

/* One --webhook. */
struct webhook_mapping {
    char *namespace;     /* of a Service; NULL if `from` is the host of a URL */
    struct address from; /* the host or the Service's name, or "" for all; port 0 is any */
    struct address to;   /* port 0 leaves the destination as it is */
    bool is_off;
};
typedef VECTOR(struct webhook_mapping) webhook_mappings;

/* Adds one, which is "off" or "NAMESPACE/SERVICE|HOST[:PORT][=[HOST:]PORT|off]". */
bool webhook_mappings_add(webhook_mappings *mappings, const char *text, struct error *error);
void webhook_mappings_free(webhook_mappings *mappings);

/* Where one call goes. It owns its buffers. */
struct webhook_destination {
    struct address address; /* to connect to */
    struct address named;   /* as the configuration names it, and so must the certificate */
    struct buffer path;     /* encoded */
    struct buffer bundle;   /* PEM, or empty */
};

struct webhook_transport {
    /* Queues a POST, as `http_client_request` does. NULL on failure. */
    struct http_stream *(*post)(void *context, const struct webhook_destination *destination,
                                const char *target, struct error *error);
    void *context;
    const webhook_mappings *mappings;
    int service_port; /* on loopback, of each Service that has no mapping; 0 for its targetPort */
};

struct fakeapi;

/* `transport` is borrowed. Until it is given, every call fails. */
void webhooks_use(struct fakeapi *api, const struct webhook_transport *transport);

/* Adds the host that each stored webhook is known by, once. */
void webhooks_list_hosts(struct fakeapi *api, string_list *hosts);
