#include "fakeapi/admission/attributes.h"

#include "common/kube/names.h"

const char *operation_name(enum operation operation)
{
    static const char *const names[] = {"CREATE", "UPDATE", "DELETE", "CONNECT"};
    return names[operation];
}

const char *admission_name(const struct admission *self)
{
    return *self->given_name ? self->given_name : tree_string(self->object, "metadata.name");
}

const char *admission_namespace(const struct admission *self)
{
    const struct request *request = self->request;
    return string_equal(request->resource->storage, "namespaces") ? admission_name(self)
                                                                  : request->namespace;
}

static void adopt_parameter(tree *options, const struct request *request, const char *name)
{
    if (*request_query(request, name))
        tree_set_string(options, name, request_query(request, name));
}

/* A deletion has its options in its body, or else in its query. */
static tree *delete_options(const struct request *request)
{
    tree *options = tree_parse(buffer_text(&request->body));
    if (options)
        return options;
    options = tree_new_object();
    adopt_parameter(options, request, "propagationPolicy");
    int64_t grace;
    if (text_to_integer(text_of(request_query(request, "gracePeriodSeconds")), &grace))
        tree_set_integer(options, "gracePeriodSeconds", grace);
    if (*request_query(request, "orphanDependents"))
        tree_set(options, "orphanDependents",
                 tree_new_bool(request_flag(request, "orphanDependents")));
    return options;
}

tree *admission_options(const struct admission *self)
{
    static const char *const kinds[] = {"CreateOptions", "UpdateOptions", "DeleteOptions"};
    const struct request *request = self->request;
    if (self->operation == OPERATION_CONNECT)
        return NULL;
    bool is_deletion = self->operation == OPERATION_DELETE;
    tree *options = is_deletion ? delete_options(request) : tree_new_object();
    tree_set_string(options, "kind", kinds[self->operation]);
    tree_set_string(options, "apiVersion", "meta.k8s.io/v1");
    if (self->is_dry_run)
        tree_set(options, "dryRun", tree_format("['All']"));
    if (self->grace)
        tree_set_integer(options, "gracePeriodSeconds", self->grace);
    if (!is_deletion) {
        adopt_parameter(options, request, "fieldManager");
        adopt_parameter(options, request, "fieldValidation");
    }
    return options;
}

/* A new tree of a GroupVersionKind or a GroupVersionResource. */
static tree *triple(const char *api_version, const char *key, const char *value)
{
    AUTO_FREE char *group = text_copy(name_group(text_of(api_version))),
                   *version = text_copy(name_version(text_of(api_version)));
    return tree_format("{'group':%s,'version':%s,%s:%s}", group, version, key, value);
}

static void set_unless_empty(tree *object, const char *key, const char *value)
{
    if (*value)
        tree_set_string(object, key, value);
}

tree *admission_request(const struct admission *self, const struct resource *as)
{
    const struct resource *asked = self->request->endpoint;
    tree *review = tree_new_object();
    tree_set(review, "kind", triple(as->kind_api_version, "kind", as->kind));
    tree_set(review, "resource", triple(as->api_version, "resource", as->plural));
    set_unless_empty(review, "subResource", as->subresource);
    tree_set(review, "requestKind", triple(asked->kind_api_version, "kind", asked->kind));
    tree_set(review, "requestResource", triple(asked->api_version, "resource", asked->plural));
    set_unless_empty(review, "requestSubResource", asked->subresource);
    set_unless_empty(review, "name", admission_name(self));
    set_unless_empty(review, "namespace", admission_namespace(self));
    tree_set_string(review, "operation", operation_name(self->operation));
    tree_set(review, "userInfo", user_info(self->request->user));
    tree_set(review, "dryRun", tree_new_bool(self->is_dry_run));
    tree_put(review, "options", admission_options(self));
    return review;
}

bool admission_forbid(const struct admission *self, const char *format, ...)
{
    AUTO_BUFFER why = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&why, format, arguments);
    va_end(arguments);
    const char *name = admission_name(self);
    if (!*name)
        name = tree_string(self->object, "metadata.generateName");
    return status_forbidden(self->request, status_details_of(self->request, name), "%s",
                            buffer_string(&why));
}
