#include "replay/harness/unserved.h"

enum { MOST_KEPT = 100, MOST_TOLD = 3, INSISTENT = 4 };

struct asked {
    struct text api_version, group, plural; /* they lie in its key */
    int times;
    bool is_by_subject;
};

/* The path is /apis/GROUP/VERSION[/namespaces/NAME]/PLURAL, and perhaps more. */
static void on_answer(void *context, const struct request *request)
{
    struct unserved *self = context;
    struct text rest = text_of(request->path);
    if (request->answer.code != 404 || request->resource || self->asked.count == MOST_KEPT ||
        (request->author != AUTHOR_SUBJECT && request->author != AUTHOR_COMPANION) ||
        !text_skip(&rest, "/apis/"))
        return;
    struct text group = text_cut(&rest, '/'), version = text_cut(&rest, '/');
    if (text_skip(&rest, "namespaces/"))
        text_cut(&rest, '/');
    struct text plural = text_cut(&rest, '/');
    if (!version.size)
        return;
    AUTO_FREE char *key =
        string_format("%.*s/%.*s/%.*s", TEXT_ARG(group), TEXT_ARG(version), TEXT_ARG(plural));
    struct map_entry *slot = map_slot(&self->asked, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct asked);
    struct asked *asked = slot->value;
    asked->group = (struct text){slot->key.data, group.size};
    asked->api_version = (struct text){slot->key.data, group.size + 1 + version.size};
    asked->plural = text_from(slot->key, asked->api_version.size + 1);
    asked->times++;
    asked->is_by_subject |= request->author == AUTHOR_SUBJECT;
}

void unserved_start(struct unserved *self, struct fakeapi *api)
{
    static const struct observer observer = {.on_answer = on_answer};
    *self = (struct unserved){.api = api};
    fakeapi_observe(api, &observer, self);
}

void unserved_stop(struct unserved *self)
{
    if (self->api)
        fakeapi_ignore(self->api, self);
    map_clear(&self->asked, free);
    self->api = NULL;
}

static bool is_missing(const struct unserved *self, const struct asked *asked)
{
    const struct catalog *catalog = fakeapi_catalog(self->api);
    if (!asked->plural.size)
        return !catalog_has_group(catalog, asked->group);
    return !catalog_find(catalog, asked->api_version, asked->plural);
}

bool unserved_is_insistent(const struct unserved *self)
{
    MAP_EACH (entry, &self->asked) {
        const struct asked *asked = entry->value;
        if (asked->times >= INSISTENT && asked->plural.size && is_missing(self, asked))
            return true;
    }
    return false;
}

char *unserved_explain(const struct unserved *self)
{
    AUTO_BUFFER names = {0};
    size_t count = 0;
    bool is_by_subject = false, is_repeated = false;
    MAP_EACH (entry, &self->asked) {
        const struct asked *asked = entry->value;
        if (!is_missing(self, asked))
            continue;
        is_by_subject |= asked->is_by_subject;
        is_repeated |= asked->times > 1;
        count++;
        if (count > MOST_TOLD)
            continue;
        buffer_separate(&names, ", ");
        if (asked->plural.size)
            buffer_printf(&names, "%s.%.*s (%.*s)", asked->plural.data, TEXT_ARG(asked->group),
                          TEXT_ARG(text_from(asked->api_version, asked->group.size + 1)));
        else
            buffer_append(&names, asked->api_version);
    }
    if (count > MOST_TOLD)
        buffer_printf(&names, " and %zu more", count - MOST_TOLD);
    if (!count)
        return NULL;
    return string_format("%s %s for %s, which %s not served: --load the definition%s, or choose "
                         "another --api-version",
                         is_by_subject ? "it" : "a companion",
                         is_repeated ? "keeps asking" : "asked", names.data,
                         count == 1 ? "is" : "are", noun_ending((long long)count));
}
