#include "fakeapi/admission/versions.h"

#include "fakeapi/codec/convert.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/resources/rules.h"
#include "fakeapi/webhooks/conversion.h"

/* Appends a tree of the endpoint `from` as JSON of the endpoint `to`. It may wait. */
static bool convert(struct request *request, tree *object, const struct resource *from,
                    const struct resource *to, struct buffer *out)
{
    AUTO_BUFFER typed = {0};
    struct normalise_options options = {.keeps_unknown = true, .omits_defaults = true};
    struct error error;
    if (!normalise_print(request->view.schema, from, object, options, &typed, &error))
        return status_bad_request(request, "%s", error.message);
    if (string_equal(from->kind_api_version, to->kind_api_version)) {
        buffer_append(out, buffer_text(&typed));
        return true;
    }
    if (request->is_converted)
        return conversion_of_json(request, buffer_text(&typed), to->api_version, out);
    AUTO_OBJECT *draft =
        object_new_as(request->collection, buffer_text(&typed), 0,
                      json_get(buffer_text(&typed), "metadata.resourceVersion"), false);
    convert_version(request->view.schema, to, draft, out);
    return true;
}

bool versions_print(const struct admission *admission, tree *object, const struct resource *as,
                    struct buffer *out)
{
    if (object)
        return convert(admission->request, object, admission->request->endpoint, as, out);
    buffer_add(out, "null");
    return true;
}

tree *versions_read(const struct admission *admission, struct text json, const struct resource *as,
                    struct error *error)
{
    const struct request *request = admission->request;
    const struct object *stored = request_object(request);
    struct normalise_options options = {.keeps_unknown = request->api->catalog.is_behind ||
                                                         (stored && stored->is_verbatim)};
    if (!json_validate(&json, error))
        return NULL;
    AUTO_TREE *object = tree_parse(json);
    if (!normalise_tree(request->view.schema, as, object, options, error))
        return NULL;
    const struct resource *parent =
        catalog_find(as->catalog, text_of(as->api_version), text_of(as->plural));
    if (!as->type && parent)
        custom_conform(parent, object, NULL);
    return tree_retain(object);
}

bool versions_adopt(struct admission *admission, tree *object, const struct resource *as)
{
    struct request *request = admission->request;
    AUTO_BUFFER json = {0};
    if (!convert(request, object, as, request->endpoint, &json))
        return false;
    tree_release(admission->object);
    admission->object = tree_parse(buffer_text(&json));
    rule_complete *complete = rules_of(request).complete;
    if (complete && request->endpoint->type == request->resource->type)
        complete(request, admission->object);
    return true;
}
