#include "common/kube/discovery.h"

#include "common/base/map.h"
#include "common/kube/names.h"

#include <strings.h>

struct group_version {
    struct discovery_run *run;
    char *name;
    struct api_call *call;
    char *document;
};

struct discovery_run {
    struct api_client *client;
    struct api_call *call;
    VECTOR(struct group_version) versions;
    size_t unanswered;
    nanoseconds timeout; /* 0 leaves each call its own */
    struct discovery result;
    discovery_done *done;
    void *context;
};

char *discovered_name(struct discovered resource)
{
    struct text group = name_group(text_of(resource.api_version));
    return string_format("%.*s%s%.*s", TEXT_ARG(json_get_word(text_of(resource.entry), "name")),
                         group.size ? "." : "", TEXT_ARG(group));
}

bool discovered_is_among(struct discovered resource, struct text words)
{
    struct text entry = text_of(resource.entry);
    AUTO_FREE char *name = discovered_name(resource);
    AUTO_FREE char *plural = json_get_string(entry, "name");
    AUTO_FREE char *kind = json_get_string(entry, "kind");
    TEXT_EACH (part, words, ',') {
        AUTO_FREE char *word = text_copy(text_trim(part));
        if (strcasecmp(word, name) == 0 || strcasecmp(word, plural) == 0 ||
            strcasecmp(word, kind) == 0 || json_find(json_get(entry, "shortNames"), "", word).size)
            return true;
    }
    return false;
}

void discovery_cancel(struct discovery_run *run)
{
    if (!run)
        return;
    api_cancel(run->call);
    VECTOR_EACH (version, &run->versions) {
        api_cancel(version->call);
        free(version->name);
        free(version->document);
    }
    VECTOR_EACH (resource, &run->result.resources)
        free(resource->entry);
    free(run->versions.items);
    free(run->result.resources.items);
    string_list_free(&run->result.broken);
    free(run);
}

static void finish(struct discovery_run *run)
{
    struct map seen = {0};
    VECTOR_EACH (version, &run->versions) {
        JSON_ELEMENTS (entry, json_get(text_of(version->document), "resources")) {
            struct text plural = json_get_word(entry.value, "name");
            struct text verbs = json_get(entry.value, "verbs");
            AUTO_FREE char *key = string_format("%.*s.%.*s", TEXT_ARG(plural),
                                                TEXT_ARG(name_group(text_of(version->name))));
            if (!text_contains(plural, "/") && json_find(verbs, "", "list").size &&
                json_find(verbs, "", "watch").size && !map_put(&seen, text_of(key), run))
                VECTOR_PUSH(&run->result.resources,
                            (struct discovered){version->name, text_copy(entry.value)});
        }
    }
    map_clear(&seen, NULL);
    run->done(run->context, &run->result);
    discovery_cancel(run);
}

static void hurry_stragglers(struct discovery_run *run)
{
    VECTOR_EACH (version, &run->versions)
        if (version->call)
            api_set_timeout(version->call, run->timeout);
}

static void on_resources(void *context, const struct api_answer *answer)
{
    struct group_version *version = context;
    struct discovery_run *run = version->run;
    version->call = NULL;
    if (answer->problem)
        VECTOR_PUSH(&run->result.broken, string_format("%s: %s", version->name, answer->problem));
    else
        version->document = text_copy(answer->body);
    run->unanswered--;
    if (!run->unanswered) {
        finish(run);
        return;
    }
    /* One straggler that is given up on gains the others no time. */
    const struct group_version *core = &run->versions.items[0];
    if (run->timeout && !core->call && (answer->code || version == core))
        hurry_stragglers(run);
}

static void add_version(struct discovery_run *run, struct text name)
{
    VECTOR_EACH (version, &run->versions)
        if (text_is(name, version->name))
            return;
    if (name.size)
        VECTOR_PUSH(&run->versions, (struct group_version){.run = run, .name = text_copy(name)});
}

static void on_groups(void *context, const struct api_answer *answer)
{
    struct discovery_run *run = context;
    run->call = NULL;
    if (answer->problem) {
        run->result.problem = answer->problem;
        finish(run);
        return;
    }
    add_version(run, TEXT("v1"));
    JSON_ELEMENTS (group, json_get(answer->body, "groups")) {
        add_version(run, json_get_word(group.value, "preferredVersion.groupVersion"));
        JSON_ELEMENTS (version, json_get(group.value, "versions"))
            add_version(run, json_get_word(version.value, "groupVersion"));
    }
    run->unanswered = run->versions.count;
    VECTOR_EACH (version, &run->versions) {
        AUTO_BUFFER path = {0};
        name_collection_path(&path, text_of(version->name), NO_TEXT, NO_TEXT);
        buffer_truncate(&path, path.size - 1);
        version->call = api_send(run->client, "GET", path.data, NO_TEXT, on_resources, version);
    }
}

struct discovery_run *discovery_start(struct api_client *client, discovery_done *done,
                                      void *context)
{
    struct discovery_run *run = NEW(struct discovery_run);
    *run = (struct discovery_run){.client = client, .done = done, .context = context};
    run->call = api_send(client, "GET", "/apis", NO_TEXT, on_groups, run);
    return run;
}

void discovery_set_timeout(struct discovery_run *run, nanoseconds timeout)
{
    run->timeout = timeout;
}
