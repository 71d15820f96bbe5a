#include "replay/harness/dialer.h"

#include "common/base/map.h"
#include "common/net/client.h"
#include "common/net/tls.h"

#include <assert.h>

/* With more peers than this, those that are at rest are let go. */
enum { MOST_PEERS = 64 };

/* One server, as one bundle of authorities sees it. */
struct peer {
    struct tls_context *tls;
    struct http_client *client;
};

struct dialer {
    struct loop *loop;
    struct skipper *const *skipper;
    struct webhook_transport transport;
    struct map peers;      /* by address, name and bundle */
    struct text authority; /* or absent */
    struct timer tidy;
};

static void peer_free(void *context)
{
    struct peer *peer = context;
    http_client_free(peer->client);
    tls_context_free(peer->tls);
    free(peer);
}

static void tidy(void *context)
{
    struct dialer *self = context;
    MAP_EACH (entry, &self->peers)
        if (http_client_is_at_rest(((struct peer *)entry->value)->client))
            peer_free(map_remove(&self->peers, entry->key));
}

static void on_dial(void *context, const struct address *address)
{
    struct dialer *self = context;
    if (*self->skipper)
        skipper_note_dial(*self->skipper, address);
}

static struct tls_context *new_tls(const struct dialer *self,
                                   const struct webhook_destination *destination,
                                   struct error *error)
{
    /* As upstream, which speaks HTTP/2 only to a URL on loopback. */
    struct tls_client_settings settings = {.server_name = (char *)destination->named.host,
                                           .is_http1_only =
                                               !host_is_loopback(destination->named.host)};
    buffer_append(&settings.authority, buffer_text(&destination->bundle));
    if (self->authority.size && host_is_loopback(destination->address.host)) {
        buffer_printf(&settings.authority, "\n%.*s", TEXT_ARG(self->authority));
        /* The configuration may be newer than our certificate, which then lacks its name. */
        if (!text_contains(buffer_text(&destination->bundle), "-----BEGIN"))
            settings.server_name = "localhost";
    }
    struct tls_context *tls = tls_client_new(&settings, error);
    buffer_free(&settings.authority);
    if (!tls)
        error_prefix(error, "caBundle");
    return tls;
}

/* NULL on failure. */
static struct peer *peer_for(struct dialer *self, const struct webhook_destination *destination,
                             struct error *error)
{
    AUTO_BUFFER key = {0};
    buffer_printf(&key, "%s %d %s ", destination->address.host, destination->address.port,
                  destination->named.host);
    buffer_append(&key, buffer_text(&destination->bundle));
    struct peer *peer = map_get(&self->peers, buffer_text(&key));
    if (peer)
        return peer;
    struct tls_context *tls = new_tls(self, destination, error);
    if (!tls)
        return NULL;
    peer = NEW(struct peer);
    *peer = (struct peer){tls, http_client_new(self->loop, &destination->address, tls)};
    http_client_on_dial(peer->client, on_dial, self);
    http_client_never_ping(peer->client); /* each call has its own deadline */
    map_put(&self->peers, buffer_text(&key), peer);
    if (self->peers.count > MOST_PEERS)
        timer_after(loop_clock(self->loop), &self->tidy, 0);
    return peer;
}

static struct http_stream *post(void *context, const struct webhook_destination *destination,
                                const char *target, struct error *error)
{
    struct peer *peer = peer_for(context, destination, error);
    if (!peer)
        return NULL;
    AUTO_FREE char *host = address_format(&destination->named);
    return http_client_request_for(peer->client, host, "POST", target);
}

struct dialer *dialer_new(struct loop *loop, struct fakeapi *api, const webhook_mappings *mappings,
                          struct skipper *const *skipper)
{
    struct dialer *self = NEW(struct dialer);
    *self = (struct dialer){.loop = loop,
                            .skipper = skipper,
                            .transport = {.post = post, .context = self, .mappings = mappings},
                            .tidy = {.fire = tidy, .context = self}};
    webhooks_use(api, &self->transport);
    return self;
}

void dialer_free(struct dialer *self)
{
    if (!self)
        return;
    timer_stop(loop_clock(self->loop), &self->tidy);
    map_clear(&self->peers, peer_free);
    free(self);
}

void dialer_use_port(struct dialer *self, int port)
{
    self->transport.service_port = port;
}

void dialer_trust(struct dialer *self, struct text authority)
{
    assert(!self->peers.count);
    self->authority = authority;
}

bool dialer_is_dialling(const struct dialer *self)
{
    MAP_EACH (entry, &self->peers)
        if (http_client_is_dialling(((struct peer *)entry->value)->client))
            return true;
    return false;
}
