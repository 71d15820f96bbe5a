#include "fakeapi/auth/defaults.h"

#include "common/base/embedded.h"

/* An object whose lines are being read. */
struct draft {
    struct text kind, key;
    struct buffer labels;   /* members, each with a comma after it */
    struct buffer elements; /* of its rules or its subjects */
    struct buffer rest;     /* members, each with a comma before it */
};

static void write_object(const struct fakeapi *api, const struct draft *draft, struct buffer *out)
{
    bool is_binding = text_ends(draft->kind, "Binding");
    struct text name = draft->key;
    struct text namespace = text_contains(name, "/") ? text_cut(&name, '/') : NO_TEXT;
    buffer_printf(out,
                  "{\"kind\":\"%.*s\",\"apiVersion\":\"" RBAC_GROUP
                  "/v1\",\"metadata\":{\"name\":\"%.*s\"",
                  TEXT_ARG(draft->kind), TEXT_ARG(name));
    if (namespace.size)
        buffer_printf(out, ",\"namespace\":\"%.*s\"", TEXT_ARG(namespace));
    AUTO_FREE char *salt = string_format("%.*s %.*s", TEXT_ARG(draft->kind), TEXT_ARG(draft->key));
    json_write(out,
               ",'uid':%s,'resourceVersion':'0','creationTimestamp':%s,"
               "'labels':{%.*s'kubernetes.io/bootstrapping':'rbac-defaults'},"
               "'annotations':{'rbac.authorization.kubernetes.io/autoupdate':'true'}}",
               fakeapi_new_uid(api, text_of(salt)).text, fakeapi_now(api).text,
               TEXT_ARG(buffer_text(&draft->labels)));
    if (draft->elements.size)
        json_write(out, ",%s:[%.*s]", is_binding ? "subjects" : "rules",
                   TEXT_ARG(buffer_text(&draft->elements)));
    else if (!is_binding)
        json_write(out, ",'rules':null");
    buffer_printf(out, "%s}", buffer_string(&draft->rest));
}

/* Adds the object, if one has been begun, and empties the draft. */
static void finish(struct fakeapi *api, struct draft *draft)
{
    if (!draft->kind.size)
        return;
    AUTO_BUFFER json = {0};
    write_object(api, draft, &json);
    AUTO_FREE char *collection =
        string_lower(string_format("%.*ss." RBAC_GROUP, TEXT_ARG(draft->kind)));
    AUTO_FREE char *key = string_format("%s/%.*s", collection, TEXT_ARG(draft->key));
    map_put(&api->auth->defaults, text_of(key),
            object_new(store_collection(&api->store, collection), buffer_text(&json), 1, false));
    buffer_free(&draft->labels);
    buffer_free(&draft->elements);
    buffer_free(&draft->rest);
    *draft = (struct draft){0};
}

static void add_member(struct draft *draft, struct text member, struct text value)
{
    if (text_is(member, "label")) {
        struct text key = text_cut(&value, ' ');
        buffer_printf(&draft->labels, "\"%.*s\":\"%.*s\",", TEXT_ARG(key), TEXT_ARG(value));
    } else if (text_in_list(member, "rules,subjects")) {
        buffer_separate(&draft->elements, ",");
        buffer_append(&draft->elements, value);
    } else {
        buffer_printf(&draft->rest, ",\"%.*s\":%.*s", TEXT_ARG(member), TEXT_ARG(value));
    }
}

const struct map *auth_defaults(struct fakeapi *api)
{
    if (api->auth->has_read_defaults)
        return &api->auth->defaults;
    api->auth->has_read_defaults = true;
    struct text table = embedded_find("fixtures/api/roles.txt");
    int minor = table_take_nearest(&table, api->catalog.minor);
    struct draft draft = {0};
    TEXT_EACH (line, table, '\n') {
        bool is_member = text_skip(&line, " ");
        if (!releases_include(text_cut(&line, ' '), minor))
            continue;
        struct text word = text_cut(&line, ' ');
        if (is_member) {
            add_member(&draft, word, line);
        } else {
            finish(api, &draft);
            draft = (struct draft){.kind = word, .key = line};
        }
    }
    finish(api, &draft);
    return &api->auth->defaults;
}
