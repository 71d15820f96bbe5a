#include "fakeapi/webhooks/conversion.h"

#include "common/kube/names.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/validation/validator.h"
#include "fakeapi/webhooks/destination.h"
#include "fakeapi/webhooks/exchange.h"
#include <assert.h>

struct conversions {
    struct map known; /* JSON strings, by the wanted apiVersion followed by the original JSON */

    /* The call that has been made and not yet read, or NULL; and what it has asked. */
    struct webhook_exchange *exchange;
    string_list originals;
    char *api_version;
    struct short_string uid;
    bool is_beta;
};

typedef VECTOR(struct text) text_list;

static void end_call(struct conversions *self)
{
    exchange_free(self->exchange);
    self->exchange = NULL;
    string_list_free(&self->originals);
    string_replace(&self->api_version, NULL);
}

static void conversions_free(void *context)
{
    struct conversions *self = context;
    end_call(self);
    map_clear(&self->known, free);
    free(self);
}

static struct conversions *conversions_of(struct request *request)
{
    if (!request->conversions) {
        request->conversions = NEW(struct conversions);
        request_own(request, request->conversions, conversions_free);
    }
    return request->conversions;
}

void conversion_forget(struct request *request)
{
    assert(!request->awaited);
    if (request->conversions)
        map_clear(&request->conversions->known, free);
}

static char *key_of(struct text object, const char *api_version)
{
    return string_format("%s%.*s", api_version, TEXT_ARG(object));
}

/* The object in that version, or an absent text if it has yet to be converted. */
static struct text look_up(struct request *request, struct text object, const char *api_version)
{
    if (text_is(json_get_word(object, "apiVersion"), api_version))
        return object;
    AUTO_FREE char *key = key_of(object, api_version);
    return text_of(map_get(&conversions_of(request)->known, text_of(key)));
}

/* `rest` follows "conversion webhook for GROUP/VERSION, Kind=KIND ". */
static bool refuse(struct request *request, struct text object, const char *rest)
{
    request->is_answered_for_webhook = true;
    return status_fail(request, 500, "", "conversion webhook for %.*s, Kind=%.*s %s",
                       TEXT_ARG(json_get_word(object, "apiVersion")),
                       TEXT_ARG(json_get_word(object, "kind")), rest);
}

static bool check_identity(struct text original, struct text converted, const char *api_version,
                           struct error *error)
{
    static const struct {
        const char *path, *noun;
    } fixed[] = {{"kind", "kind"},
                 {"metadata.name", "name"},
                 {"metadata.namespace", "namespace"},
                 {"metadata.uid", "UID"}};
    struct text version = json_get_word(converted, "apiVersion");
    if (!text_is(version, api_version))
        return fail(error, "invalid groupVersion (expected %s, received %.*s)", api_version,
                    TEXT_ARG(version));
    ARRAY_EACH (row, fixed) {
        struct text before = json_get_word(original, row->path),
                    after = json_get_word(converted, row->path);
        if (!text_equal(before, after))
            return fail(error, "must have the same %s: %.*s != %.*s", row->noun, TEXT_ARG(before),
                        TEXT_ARG(after));
    }
    return true;
}

/* Of the metadata, a webhook may change only the labels and the annotations. */
static bool restore_metadata(struct request *request, struct text original, tree *converted,
                             struct error *error)
{
    static const struct {
        const char *key;
        void (*validate)(struct validator *self, const char *field, tree *value);
    } open[] = {{"labels", validate_labels}, {"annotations", validate_annotations}};
    AUTO_TREE *metadata = tree_parse(json_get(original, "metadata"));
    if (!tree_is_object(metadata))
        return true;
    SCOPED(validator_free) struct validator validator = {.request = request};
    ARRAY_EACH (row, open) {
        tree *given = tree_member(tree_get(converted, "metadata"), row->key);
        if (!tree_equal(given, tree_get(metadata, row->key)))
            row->validate(&validator, AT("metadata.%s", row->key), given);
        tree_set(metadata, row->key, tree_retain(given));
    }
    tree_set(converted, "metadata", tree_retain(metadata));
    if (!validator.causes.count)
        return true;
    return fail(error, "%s: Invalid value: %s", validator.causes.items[0].field,
                validator.causes.items[0].detail);
}

/* Appends what the webhook has returned, as the schema of that version has it. */
static bool take_returned(struct request *request, struct text original, struct text returned,
                          const char *api_version, struct buffer *out, struct error *error)
{
    if (!check_identity(original, returned, api_version, error))
        return false;
    AUTO_TREE *converted = tree_parse(returned);
    if (!restore_metadata(request, original, converted, error))
        return false;
    const struct resource *served = catalog_find(&request->api->catalog, text_of(api_version),
                                                 text_of(request->resource->plural));
    /* Only the version that is stored gives its defaults to what has been converted. */
    if (served && served->stored_schema)
        custom_prune(served, converted);
    else
        custom_prune_for_storage(request->resource, converted);
    struct resource as = *request->resource;
    as.kind_api_version = (char *)api_version;
    return normalise_print(request->view.schema, &as, converted, (struct normalise_options){0}, out,
                           error);
}

static bool check_response(const struct conversions *self, struct text review, struct error *error)
{
    struct text response = json_get(review, "response"), uid = json_get_word(response, "uid");
    struct text version = json_get_word(review, "apiVersion"), kind = json_get_word(review, "kind");
    if (!self->is_beta &&
        !(text_is(version, "apiextensions.k8s.io/v1") && text_is(kind, "ConversionReview")))
        return fail(error,
                    "expected webhook response of apiextensions.k8s.io/v1, Kind=ConversionReview, "
                    "got %.*s, Kind=%.*s",
                    TEXT_ARG(version.size ? version : TEXT("/")), TEXT_ARG(kind));
    if (json_kind(response) != JSON_OBJECT)
        return fail(error, "no response provided");
    if (!self->is_beta && !text_is(uid, self->uid.text))
        return fail(error, "expected response.uid=\"%s\", got \"%.*s\"", self->uid.text,
                    TEXT_ARG(uid));
    struct text status = json_get_word(response, "result.status");
    if (text_is(status, "Success"))
        return true;
    AUTO_FREE char *message = json_get_string(response, "result.message");
    if (*message)
        return fail(error, "%s", message);
    return fail(error, "response.result.status was '%.*s', not 'Success'", TEXT_ARG(status));
}

/* Remembers what the call has brought. The error goes on from "conversion webhook for KIND". */
static bool read_reply(struct request *request, struct conversions *self, struct error *error)
{
    const struct webhook_reply *reply = exchange_reply(self->exchange);
    if (reply->failure)
        return fail(error, "failed: %s", reply->failure);
    if (!check_response(self, buffer_text(&reply->body), error))
        return fail_within(error, "failed");
    struct text returned = json_get(buffer_text(&reply->body), "response.convertedObjects");
    size_t count = 0;
    JSON_ELEMENTS (each, returned)
        count++;
    if (count != self->originals.count)
        return fail(error, "returned %zu objects, expected %zu", count, self->originals.count);
    size_t index = 0;
    JSON_ELEMENTS (each, returned) {
        struct text original = text_of(self->originals.items[index]);
        AUTO_BUFFER converted = {0};
        if (!take_returned(request, original, each.value, self->api_version, &converted, error))
            return fail_within(error, "returned invalid object at index %zu", index);
        AUTO_FREE char *key = key_of(original, self->api_version);
        free(map_put(&self->known, text_of(key), buffer_take(&converted)));
        index++;
    }
    return true;
}

/* Why the webhook cannot be asked, which the caller frees; or NULL. */
static char *obstacle(struct request *request, const struct webhook *webhook)
{
    if (!webhook)
        return string_copy("its definition has changed");
    if (destination_is_off(request->api, webhook)) {
        destination_note_passed(request->api, webhook);
        return destination_explain_off(request->api, webhook);
    }
    if (!webhook->review_version)
        return string_copy("no supported conversion review versions");
    return request->go_on ? NULL : string_copy("the server is not running yet");
}

static void start_call(struct request *request, struct conversions *self, const char *api_version)
{
    const struct webhook *webhook = webhooks_converter(request->api, request->resource);
    struct text first = text_of(self->originals.items[0]);
    AUTO_FREE char *why = obstacle(request, webhook);
    if (why)
        refuse(request, first, AT("was not called: %s", why));
    if (why || exchange_is_too_late(request)) {
        end_call(self);
        return;
    }
    self->api_version = string_copy(api_version);
    self->uid = exchange_new_uid(request->api);
    self->is_beta = !string_equal(webhook->review_version, "v1");
    AUTO_BUFFER review = {0};
    json_write(&review,
               "{'kind':'ConversionReview','apiVersion':%s,'request':{'uid':%s,"
               "'desiredAPIVersion':%s,'objects':[",
               AT("apiextensions.k8s.io/%s", webhook->review_version), self->uid.text, api_version);
    VECTOR_EACH (original, &self->originals) {
        json_comma(&review);
        buffer_add(&review, *original);
    }
    buffer_add(&review, "]}}");
    self->exchange =
        exchange_start(request, webhook, &review,
                       self->originals.count == 1 ? json_get(first, "metadata") : NO_TEXT);
}

/* Whether `look_up` now finds each of them. */
static bool convert_all(struct request *request, const struct text *objects, size_t count,
                        const char *api_version)
{
    struct conversions *self = conversions_of(request);
    if (request->awaited)
        return false;
    if (self->exchange) {
        struct error error;
        bool ok = read_reply(request, self, &error);
        if (!ok)
            refuse(request, text_of(self->originals.items[0]), error.message);
        end_call(self);
        if (!ok)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!look_up(request, objects[i], api_version).size)
            VECTOR_PUSH(&self->originals, text_copy(objects[i]));
    if (!self->originals.count)
        return true;
    start_call(request, self, api_version);
    return false;
}

bool conversion_of_json(struct request *request, struct text object, const char *api_version,
                        struct buffer *out)
{
    if (!convert_all(request, &object, 1, api_version))
        return false;
    buffer_append(out, look_up(request, object, api_version));
    return true;
}

bool conversion_of_tree(struct request *request, tree *object, const char *api_version,
                        tree **converted)
{
    AUTO_BUFFER original = {0}, json = {0};
    tree_print(&original, object);
    if (!conversion_of_json(request, buffer_text(&original), api_version, &json))
        return false;
    *converted = tree_parse(buffer_text(&json));
    return true;
}

bool conversion_of_objects(struct request *request, struct object **objects, size_t count)
{
    const char *api_version = request->resource->api_version;
    /* Whoever asks for the metadata alone loses nothing without the webhook. */
    if (request->view.metadata_version && !request->fields.count &&
        !conversion_is_possible(request))
        return true;
    text_list texts = {0};
    for (size_t i = 0; i < count; i++)
        if (objects[i])
            VECTOR_PUSH(&texts, objects[i]->json);
    bool is_ready = convert_all(request, texts.items, texts.count, api_version);
    free(texts.items);
    for (size_t i = 0; is_ready && i < count; i++) {
        struct object *original = objects[i];
        if (!original || text_is(original->api_version, api_version))
            continue;
        objects[i] = object_new(original->collection, look_up(request, original->json, api_version),
                                original->revision, original->is_verbatim);
        object_release(original);
    }
    return is_ready;
}

bool conversion_is_possible(struct request *request)
{
    const struct webhook *webhook = webhooks_converter(request->api, request->resource);
    return webhook && request->go_on && !destination_is_off(request->api, webhook);
}

const char *conversion_storage_version(struct request *request)
{
    return conversion_is_possible(request)
               ? webhooks_converter(request->api, request->resource)->storage_version
               : request->resource->api_version;
}
