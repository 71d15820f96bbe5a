#include "fakeapi/managedfields/versions.h"

#include "fakeapi/managedfields/walk.h"
#include "fakeapi/request/state.h"
#include "fakeapi/webhooks/conversion.h"

const struct resource *fields_other_version(struct request *request, const char *api_version)
{
    if (string_equal(api_version, request->resource->api_version) ||
        !conversion_is_possible(request))
        return NULL;
    return catalog_find(&request->api->catalog, text_of(api_version),
                        text_of(request->resource->plural));
}

bool fields_compare_in(struct request *request, const struct resource *other, tree *before,
                       tree *after, fieldset *changed, fieldset *removed)
{
    AUTO_TREE *first = NULL;
    AUTO_TREE *second = NULL;
    if (!conversion_of_tree(request, before, other->api_version, &first) ||
        !conversion_of_tree(request, after, other->api_version, &second))
        return false;
    fields_compare(shape_of(request->view.schema, other), first, second, changed, removed);
    return true;
}

/* It takes them out in the other version, and sees what is then missing in this one. */
bool fields_translate(struct request *request, const struct resource *other, tree *object,
                      const fieldset *paths, fieldset *out)
{
    struct shape shape = shape_of(request->view.schema, other);
    AUTO_TREE *there = NULL;
    AUTO_TREE *back = NULL;
    AUTO_TREE *nothing = tree_new_object();
    AUTO_FIELDSET rest = {0};
    if (!conversion_of_tree(request, object, other->api_version, &there))
        return false;
    fields_compare(shape, nothing, there, &rest, &rest);
    fieldset_subtract(&rest, paths);
    fields_prune(shape, there, paths, &rest);
    if (!conversion_of_tree(request, there, request->resource->api_version, &back))
        return false;
    fields_compare(shape_of(request->view.schema, request->resource), object, back, out, out);
    return true;
}
