#include "fakeapi/webhooks/registry.h"

#include "fakeapi/request/recorded.h"

static const char *const collections[] = {
    [WEBHOOK_MUTATING] = "mutatingwebhookconfigurations.admissionregistration.k8s.io",
    [WEBHOOK_VALIDATING] = "validatingwebhookconfigurations.admissionregistration.k8s.io",
    [WEBHOOK_CONVERTING] = DEFINITIONS,
};

enum { LONGEST_TIMEOUT_SECONDS = 30 };

struct webhooks *webhooks_new(uint64_t seed)
{
    struct webhooks *webhooks = NEW(struct webhooks);
    webhooks->random = ~seed; /* apart from the server's own sequence */
    return webhooks;
}

void webhooks_free(struct webhooks *webhooks)
{
    ARRAY_EACH (list, webhooks->lists)
        webhook_list_release(*list);
    map_clear(&webhooks->told, NULL);
    free(webhooks);
}

void webhooks_use(struct fakeapi *api, const struct webhook_transport *transport)
{
    api->webhooks->transport = transport;
}

struct webhook_list *webhook_list_retain(struct webhook_list *list)
{
    list->references++;
    return list;
}

void webhook_list_release(struct webhook_list *list)
{
    if (!list || --list->references)
        return;
    VECTOR_EACH (webhook, &list->all) {
        free(webhook->name);
        free(webhook->storage_version);
        object_release(webhook->source);
    }
    free(list->all.items);
    free(list);
}

void webhooks_note_change(struct webhooks *webhooks, const struct change *change)
{
    for (size_t type = 0; type < COUNT(collections); type++) {
        if (!string_equal(change->object->collection->name, collections[type]))
            continue;
        webhook_list_release(webhooks->lists[type]);
        webhooks->lists[type] = NULL;
    }
}

static const char *choose_review_version(struct text accepted)
{
    JSON_ELEMENTS (version, accepted) {
        if (text_is(version.value, "\"v1\""))
            return "v1";
        if (text_is(version.value, "\"v1beta1\""))
            return "v1beta1";
    }
    return json_is_empty(accepted) ? "v1beta1" : NULL;
}

static bool says(struct text object, const char *path, const char *words)
{
    return text_in_list(json_get_word(object, path), words);
}

static struct webhook read_admitting(struct text json)
{
    int64_t seconds = json_get_integer(json, "timeoutSeconds", LONGEST_TIMEOUT_SECONDS);
    return (struct webhook){
        .name = json_get_string(json, "name"),
        .client_config = json_get(json, "clientConfig"),
        .review_version = choose_review_version(json_get(json, "admissionReviewVersions")),
        .timeout = MAX(MIN(seconds, LONGEST_TIMEOUT_SECONDS), 1) * SECOND,
        .rules = json_get(json, "rules"),
        .namespace_selector = json_get(json, "namespaceSelector"),
        .object_selector = json_get(json, "objectSelector"),
        .json = json,
        .has_conditions = !json_is_empty(json_get(json, "matchConditions")),
        .matches_equivalent = says(json, "matchPolicy", "Equivalent"),
        .fails_closed = says(json, "failurePolicy", "Fail"),
        .allows_dry_run = says(json, "sideEffects", "None,NoneOnDryRun"),
        .wants_second_round = says(json, "reinvocationPolicy", "IfNeeded"),
    };
}

static struct webhook read_converting(const struct object *definition, struct text conversion)
{
    struct text spec = definition->spec, stored = NO_TEXT;
    JSON_ELEMENTS (version, json_get(spec, "versions"))
        if (json_get_bool(version.value, "storage"))
            stored = json_get_word(version.value, "name");
    bool is_beta = text_ends(definition->api_version, "beta1");
    struct text json = is_beta ? conversion : json_get(conversion, "webhook");
    return (struct webhook){
        .name = string_copy(definition->name),
        .client_config = json_get(json, is_beta ? "webhookClientConfig" : "clientConfig"),
        .review_version = choose_review_version(json_get(json, "conversionReviewVersions")),
        .timeout = LONGEST_TIMEOUT_SECONDS * SECOND,
        .fails_closed = true,
        .storage_version =
            string_format("%.*s/%.*s", TEXT_ARG(json_get_word(spec, "group")), TEXT_ARG(stored)),
    };
}

static void add(struct fakeapi *api, enum webhook_type type, struct object *source,
                struct webhook webhook)
{
    webhook.type = type;
    webhook.source = object_retain(source);
    webhook.is_recorded = recorded_has(api, source);
    VECTOR_PUSH(&api->webhooks->lists[type]->all, webhook);
}

static void add_all_of(struct fakeapi *api, enum webhook_type type, struct object *source)
{
    if (type != WEBHOOK_CONVERTING) {
        JSON_ELEMENTS (each, json_get(source->json, "webhooks"))
            add(api, type, source, read_admitting(each.value));
        return;
    }
    struct text conversion = json_get(source->json, "spec.conversion");
    if (says(conversion, "strategy", "Webhook"))
        add(api, type, source, read_converting(source, conversion));
}

struct webhook_list *webhooks_of(struct fakeapi *api, enum webhook_type type)
{
    struct webhooks *webhooks = api->webhooks;
    if (webhooks->lists[type])
        return webhooks->lists[type];
    webhooks->lists[type] = webhook_list_retain(NEW(struct webhook_list));
    const struct collection *collection =
        map_get(&api->store.collections, text_of(collections[type]));
    if (collection)
        STORE_EACH (cursor, collection)
            if (cursor.object)
                add_all_of(api, type, cursor.object);
    return webhooks->lists[type];
}

const struct webhook *webhooks_converter(struct fakeapi *api, const struct resource *resource)
{
    if (!resource->has_conversion_webhook || api->upstream)
        return NULL;
    struct webhook_list *list = webhooks_of(api, WEBHOOK_CONVERTING);
    VECTOR_EACH (webhook, &list->all)
        if (string_equal(webhook->name, resource->storage))
            return webhook;
    return NULL;
}
