#include "fakeapi/auth/authorize.h"

#include "common/base/encoding.h"
#include "fakeapi/request/status.h"

static const char *or_empty(const char *string)
{
    return string ? string : "";
}

static void explain_grant(const struct grant *grant, struct buffer *out)
{
    const struct object *binding = grant->binding;
    struct text kind = json_get_word(grant->subject, "kind");
    AUTO_FREE char *role = json_get_string(binding->json, "roleRef.name");
    AUTO_FREE char *subject = json_get_string(grant->subject, "name");
    if (*binding->namespace)
        buffer_printf(out, "RBAC: allowed by RoleBinding \"%s/%s\"", binding->name,
                      binding->namespace);
    else
        buffer_printf(out, "RBAC: allowed by ClusterRoleBinding \"%s\"", binding->name);
    buffer_printf(out, " of %.*s \"%s\" to %.*s \"%s",
                  TEXT_ARG(json_get_word(binding->json, "roleRef.kind")), role, TEXT_ARG(kind),
                  subject);
    struct text home = json_get_word(grant->subject, "namespace");
    if (text_is(kind, "ServiceAccount"))
        buffer_printf(out, "/%.*s", TEXT_ARG(home.size ? home : text_of(binding->namespace)));
    buffer_put(out, '"');
}

bool auth_is_unbounded(const struct fakeapi *api, const struct user *user)
{
    return user == &admin_user || api->auth->options.authorization == AUTHORIZE_ALWAYS ||
           user_is_in(user, MASTERS);
}

bool auth_allows(struct fakeapi *api, const struct access *access, struct buffer *reason)
{
    const struct auth_options *options = &api->auth->options;
    if (auth_is_unbounded(api, access->user))
        return true;
    if (options->authorization == AUTHORIZE_NEVER) {
        if (reason)
            buffer_add(reason, "Everything is forbidden.");
        return false;
    }
    SCOPED(grants_free) struct grants grants = {0};
    rbac_grants_of_user(api, access->user, or_empty(access->namespace), &grants);
    const struct grant *grant = grants_find(&grants, access);
    if (!reason)
        return grant;
    if (grant) {
        explain_grant(grant, reason);
    } else if (options->wants_node_authorizer && user_is_in(access->user, "system:nodes")) {
        buffer_add(reason, "kubetape has no Node authorizer");
    } else if (grants.errors.count) {
        buffer_add(reason, "RBAC: ");
        grants_write_errors(&grants, reason);
    }
    return grant;
}

/* As kube-apiserver's forbiddenMessage, which scripts and people search for. */
static void explain_refusal(const struct access *access, struct buffer *out)
{
    const char *group = or_empty(access->group), *resource = or_empty(access->resource);
    const char *subresource = or_empty(access->subresource);
    if (!access->path)
        buffer_printf(out, "%s%s%s ", resource, *group ? "." : "", group);
    if (*or_empty(access->name))
        buffer_printf(out, "\"%s\" ", access->name);
    buffer_printf(out, "%sforbidden: User \"%s\" cannot %s ", access->path ? "" : "is ",
                  access->user->name, access->verb);
    if (access->path) {
        buffer_printf(out, "path \"%s\"", access->path);
        return;
    }
    buffer_printf(out, "resource \"%s%s%s\" in API group \"%s\" ", resource,
                  *subresource ? "/" : "", subresource, group);
    if (*or_empty(access->namespace))
        buffer_printf(out, "in the namespace \"%s\"", access->namespace);
    else
        buffer_add(out, "at the cluster scope");
}

bool auth_require(struct request *request, const struct access *access)
{
    AUTO_BUFFER reason = {0}, message = {0}, details = {0};
    if (auth_allows(request->api, access, &reason))
        return true;
    explain_refusal(access, &message);
    if (reason.size)
        buffer_printf(&message, ": %s", reason.data);
    const char *members[][2] = {
        {"name", access->name}, {"group", access->group}, {"kind", access->resource}};
    buffer_put(&details, '{');
    ARRAY_EACH (member, members) {
        if (*or_empty((*member)[1])) {
            json_key(&details, text_of((*member)[0]));
            json_write(&details, "%s", (*member)[1]);
        }
    }
    buffer_put(&details, '}');
    request->lacks_permission = true;
    return status_answer(request, 403, "Forbidden", message.data, buffer_text(&details));
}

static const char *verb_of(const struct request *request, bool is_named)
{
    static const struct {
        const char *methods;
        enum verb named, unnamed;
    } verbs[] = {{"GET,HEAD", VERB_GET, VERB_LIST},
                 {"POST", VERB_CREATE, VERB_CREATE},
                 {"PUT", VERB_UPDATE, VERB_UPDATE},
                 {"PATCH", VERB_PATCH, VERB_PATCH},
                 {"DELETE", VERB_DELETE, VERB_DELETE_COLLECTION}};
    ARRAY_EACH (row, verbs) {
        if (!text_in_list(text_of(request->method), row->methods))
            continue;
        enum verb verb = is_named ? row->named : row->unnamed;
        return verb_name(verb == VERB_LIST && request_flag(request, "watch") ? VERB_WATCH : verb);
    }
    return "";
}

/* The one name that a list or a watch selects, or NULL. */
static const char *selected_name(const struct request *request)
{
    VECTOR_EACH (field, &request->fields)
        if (string_equal(field->key, "metadata.name") && field->test == SELECT_IN)
            return field->values.items[0];
    return NULL;
}

/* Takes a step off the path, in place. Past the end it gives "". */
static const char *take_step(char **path)
{
    return *path ? strsep(path, "/") : "";
}

/* `rest` is [watch/][namespaces/NAME/]RESOURCE[/NAME[/SUBRESOURCE]], and is cut up. */
static void read_resource(const struct request *request, char *rest, struct access *access)
{
    const char *step = take_step(&rest);
    bool is_watch_path = string_equal(step, "watch") && rest;
    access->resource = is_watch_path ? take_step(&rest) : step;
    access->name = take_step(&rest);
    if (string_equal(access->resource, "namespaces")) {
        access->namespace = access->name;
        struct text ahead = text_of(rest);
        if (ahead.size && !text_in_list(text_cut(&ahead, '/'), "status,finalize")) {
            access->resource = take_step(&rest);
            access->name = take_step(&rest);
        }
    }
    access->subresource = take_step(&rest);
    access->verb = is_watch_path ? "watch" : verb_of(request, *access->name);
    if (!*access->name && !is_watch_path && text_in_list(text_of(access->verb), "list,watch"))
        access->name = selected_name(request);
}

bool auth_authorize(struct request *request)
{
    if (auth_is_unbounded(request->api, request->user))
        return true;
    AUTO_BUFFER path = {0};
    if (!url_decode(&path, text_of(request->path), false))
        return status_bad_request(request, "invalid URL escape in the path");
    AUTO_FREE char *steps = text_copy(buffer_text(&path));
    char *rest = steps + (*steps == '/');
    const char *prefix = take_step(&rest);
    const char *group = string_equal(prefix, "apis") ? take_step(&rest) : "";
    take_step(&rest); /* the version */
    AUTO_FREE char *method = string_lower(string_copy(request->method));
    struct access access = {.user = request->user};
    if (text_in_list(text_of(prefix), "api,apis") && rest && *rest) {
        access.group = group;
        read_resource(request, rest, &access);
    } else {
        access.verb = method;
        access.path = buffer_string(&path);
    }
    return auth_require(request, &access);
}
