#include "fakeapi/webhooks/destination.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"
#include "common/os/terminal.h"
#include <assert.h>
#include <ctype.h>
#include <strings.h>

#define LOOPBACK "127.0.0.1"
enum { HTTPS_PORT = 443, HIGHEST_PORT = 65535 };

/* Mappings */

static bool read_target(struct text text, struct webhook_mapping *mapping, struct error *error)
{
    int64_t port;
    mapping->is_off = text_is(text, "off");
    if (mapping->is_off)
        return true;
    if (text_to_integer(text, &port) && port > 0 && port <= HIGHEST_PORT)
        mapping->to = (struct address){LOOPBACK, (int)port};
    else if (!address_parse(text, -1, &mapping->to, error) || !*mapping->to.host)
        mapping->to.port = 0;
    if (!mapping->to.port)
        return fail(error, "\"%.*s\" is not PORT, HOST:PORT or off", TEXT_ARG(text));
    return true;
}

bool webhook_mappings_add(webhook_mappings *mappings, const char *text, struct error *error)
{
    struct webhook_mapping mapping = {.is_off = string_equal(text, "off")};
    struct text target = text_of(text), source = text_cut(&target, '=');
    struct text namespace = text_contains(source, "/") ? text_cut(&source, '/') : NO_TEXT;
    if (!mapping.is_off &&
        (!address_parse(source, 0, &mapping.from, error) || !*mapping.from.host ||
         (namespace.data && !namespace.size) || strpbrk(mapping.from.host, "/*, ")))
        return fail(error,
                    "\"%s\" must start with a Service as NAMESPACE/NAME, or with the host of a URL",
                    text);
    if (target.data && !read_target(target, &mapping, error))
        return false;
    mapping.namespace = namespace.size ? text_copy(namespace) : NULL;
    VECTOR_PUSH(mappings, mapping);
    return true;
}

void webhook_mappings_free(webhook_mappings *mappings)
{
    VECTOR_EACH (mapping, mappings)
        free(mapping->namespace);
    free(mappings->items);
    *mappings = (webhook_mappings){0};
}

/* What a clientConfig names: a Service, or the host of a URL. */
struct reference {
    char *namespace; /* NULL for a URL */
    struct address address;
    char *path;
};

static void reference_free(struct reference *reference)
{
    free(reference->namespace);
    free(reference->path);
}

static bool is_plain_host(const char *host)
{
    for (const char *byte = host; *byte; byte++)
        if (!isalnum((unsigned char)*byte) && !strchr("-._:", *byte))
            return false;
    return *host;
}

/* `reference` starts as zeros. */
static bool read_reference(const struct webhook *webhook, struct reference *reference,
                           struct error *error)
{
    struct text service = json_get(webhook->client_config, "service");
    if (json_kind(service) == JSON_OBJECT) {
        reference->namespace = json_get_string(service, "namespace");
        reference->path = json_get_string(service, "path");
        AUTO_FREE char *name =
            string_format("%.*s:%lld", TEXT_ARG(json_get_word(service, "name")),
                          (long long)json_get_integer(service, "port", HTTPS_PORT));
        if (address_parse(text_of(name), -1, &reference->address, error) &&
            is_plain_host(reference->address.host) && is_plain_host(reference->namespace))
            return true;
        return fail(error, "its service needs a valid namespace, name and port");
    }
    AUTO_FREE char *url = json_get_string(webhook->client_config, "url");
    struct text rest = text_of(url);
    if (!text_skip(&rest, "https://") ||
        !address_parse(text_cut(&rest, '/'), HTTPS_PORT, &reference->address, error) ||
        !is_plain_host(reference->address.host))
        return fail(error, "it needs a service, or a URL of the form https://HOST[:PORT][/PATH]");
    AUTO_BUFFER path = {0};
    if (!url_decode(&path, rest, false))
        return fail(error, "its URL has an invalid escape");
    reference->path = string_format("/%s", buffer_string(&path));
    return true;
}

/* The last that names it; failing that, one that is for all; or NULL. */
static const struct webhook_mapping *mapping_of(const struct fakeapi *api,
                                                const struct reference *reference)
{
    const struct webhook_transport *transport = api->webhooks->transport;
    const struct webhook_mapping *own = NULL, *general = NULL;
    if (!transport)
        return NULL;
    VECTOR_EACH (mapping, transport->mappings) {
        if (!*mapping->from.host)
            general = mapping;
        else if (string_equal(mapping->namespace, reference->namespace) &&
                 !strcasecmp(mapping->from.host, reference->address.host) &&
                 (!mapping->from.port || mapping->from.port == reference->address.port))
            own = mapping;
    }
    return own ? own : general;
}

bool destination_is_off(struct fakeapi *api, const struct webhook *webhook)
{
    SCOPED(reference_free) struct reference reference = {0};
    struct error ignored;
    if (!read_reference(webhook, &reference, &ignored))
        *reference.address.host = '\0';
    const struct webhook_mapping *mapping = mapping_of(api, &reference);
    return mapping ? mapping->is_off : webhook->is_recorded;
}

char *destination_explain_off(struct fakeapi *api, const struct webhook *webhook)
{
    SCOPED(reference_free) struct reference reference = {0};
    struct error error;
    if (!read_reference(webhook, &reference, &error))
        return string_copy(error.message);
    if (mapping_of(api, &reference))
        return string_copy("--webhook has turned it off");
    return string_format("it comes from a tape or a dump of a cluster; to have it called, give "
                         "--webhook %s%s%s=PORT",
                         reference.namespace ? reference.namespace : "",
                         reference.namespace ? "/" : "", reference.address.host);
}

/* Whether the user has yet to be told of that name. From now on they count as told. */
static bool is_news(struct webhooks *webhooks, const char *name)
{
    enum { MOST_REMEMBERED = 1000 };
    if (map_get(&webhooks->told, text_of(name)))
        return false;
    if (webhooks->told.count == MOST_REMEMBERED)
        map_clear(&webhooks->told, NULL);
    map_put(&webhooks->told, text_of(name), webhooks);
    return true;
}

void destination_note_passed(struct fakeapi *api, const struct webhook *webhook)
{
    SCOPED(reference_free) struct reference reference = {0};
    struct error ignored;
    if ((read_reference(webhook, &reference, &ignored) && mapping_of(api, &reference)) ||
        !is_news(api->webhooks, webhook->name))
        return;
    AUTO_FREE char *why = destination_explain_off(api, webhook);
    terminal_tell("the webhook \"%s\" is not called: %s", webhook->name, why);
}

/* Services */

/* The number of the pod's port that has this name, if the selector is for the pod; or 0. */
static int64_t named_port(struct text pod, const selector *wanted, const char *name)
{
    if (!selector_matches_labels(wanted, json_get(pod, "metadata.labels")))
        return 0;
    JSON_ELEMENTS (container, json_get(pod, "spec.containers")) {
        struct text port = json_find(json_get(container.value, "ports"), "name", name);
        if (port.size)
            return json_get_integer(port, "containerPort", 0);
    }
    return 0;
}

/* No pod of a workload need exist, so their templates are read too. 0 if none has the port. */
static int64_t find_named_port(struct store *store, const struct object *service, const char *name)
{
    static const struct {
        const char *collection, *pod;
    } places[] = {{"deployments.apps", "spec.template"},
                  {"statefulsets.apps", "spec.template"},
                  {"daemonsets.apps", "spec.template"},
                  {"pods", NULL}};
    SCOPED(selector_free) selector wanted = {0};
    selector_read_map(json_get(service->json, "spec.selector"), &wanted);
    AUTO_FREE char *prefix = string_format("%s/", service->namespace);
    ARRAY_EACH (place, places) {
        const struct collection *collection =
            map_get(&store->collections, text_of(place->collection));
        if (!collection)
            continue;
        MAP_EACH_UNDER (entry, &collection->entries, prefix) {
            const struct object *object = store_entry_at(entry, store->revision);
            struct text pod = !object      ? NO_TEXT
                              : place->pod ? json_get(object->json, place->pod)
                                           : object->json;
            int64_t port = named_port(pod, &wanted, name);
            if (port)
                return port;
        }
    }
    return 0;
}

static bool find_target_port(struct store *store, const struct reference *reference, int *port,
                             struct error *error)
{
    AUTO_FREE char *key = name_key(reference->namespace, reference->address.host);
    const struct object *service = store_find(store, "services", key);
    if (!service)
        return fail(error, "service \"%s\" not found; create it, or give --webhook %s=PORT",
                    reference->address.host, key);
    int64_t found = 0;
    JSON_ELEMENTS (each, json_get(service->json, "spec.ports")) {
        if (json_get_integer(each.value, "port", 0) != reference->address.port)
            continue;
        AUTO_FREE char *name = json_get_string(each.value, "targetPort");
        found = *name ? find_named_port(store, service, name)
                      : json_get_integer(each.value, "targetPort", reference->address.port);
    }
    if (found <= 0 || found > HIGHEST_PORT)
        return fail(error,
                    "port %d of service \"%s\" leads to no container; give --webhook %s=PORT",
                    reference->address.port, reference->address.host, key);
    *port = (int)found;
    return true;
}

/* Destinations */

/* The address that its certificate must name. */
static struct address named_address(const struct reference *reference)
{
    struct address named = reference->address;
    AUTO_FREE char *host = reference->namespace
                               ? string_format("%s.%s.svc", named.host, reference->namespace)
                               : string_copy(named.host);
    memset(named.host, 0, sizeof named.host);
    memcpy(named.host, host, MIN(strlen(host), sizeof named.host - 1));
    return named;
}

/* Its failure policy may hide the refusal from the client, so the user is told too. */
static bool refuse_host(struct webhooks *webhooks, const char *host, struct error *error)
{
    error_set(error, "kubetape calls no webhook off loopback; to allow this one, give --webhook %s",
              host);
    if (is_news(webhooks, host))
        terminal_tell("warning: %s", error->message);
    return false;
}

bool destination_find(struct fakeapi *api, const struct webhook *webhook,
                      struct webhook_destination *destination, struct error *error)
{
    SCOPED(reference_free) struct reference reference = {0};
    const struct webhook_transport *transport = api->webhooks->transport;
    if (!transport)
        return fail(error, "this server makes no calls");
    if (!read_reference(webhook, &reference, error))
        return false;
    const struct webhook_mapping *mapping = mapping_of(api, &reference);
    assert(mapping ? !mapping->is_off : !webhook->is_recorded);
    destination->named = named_address(&reference);
    TEXT_EACH (step, text_of(reference.path), '/') {
        if (step.size) {
            buffer_put(&destination->path, '/');
            url_encode(&destination->path, step);
        }
    }
    if (!destination->path.size || text_ends(text_of(reference.path), "/"))
        buffer_put(&destination->path, '/');
    base64_decode(&destination->bundle, json_get_word(webhook->client_config, "caBundle"));
    if (mapping && mapping->to.port) {
        destination->address = mapping->to;
        return true;
    }
    if (reference.namespace) {
        destination->address = (struct address){LOOPBACK, transport->service_port};
        return transport->service_port ||
               find_target_port(&api->store, &reference, &destination->address.port, error);
    }
    destination->address = reference.address;
    return mapping || host_is_loopback(reference.address.host) ||
           refuse_host(api->webhooks, reference.address.host, error);
}

void destination_free(struct webhook_destination *destination)
{
    buffer_free(&destination->path);
    buffer_free(&destination->bundle);
}

void webhooks_list_hosts(struct fakeapi *api, string_list *hosts)
{
    struct map seen = {0};
    for (enum webhook_type type = 0; type <= WEBHOOK_CONVERTING; type++) {
        struct webhook_list *list = webhooks_of(api, type);
        VECTOR_EACH (webhook, &list->all) {
            SCOPED(reference_free) struct reference reference = {0};
            struct error ignored;
            if (destination_is_off(api, webhook) || !read_reference(webhook, &reference, &ignored))
                continue;
            struct address named = named_address(&reference);
            if (!map_put(&seen, text_of(named.host), api))
                VECTOR_PUSH(hosts, string_copy(named.host));
        }
    }
    map_clear(&seen, NULL);
}
