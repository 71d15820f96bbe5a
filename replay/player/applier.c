#include "replay/player/applier.h"

#include "replay/player/merge.h"

/* An object that is not simply as the tape has it. */
struct divergence {
    struct collection *collection;
    char *key;
    char *base;     /* what the tape last put there, if someone has changed that since */
    char *deferred; /* an event that waits for the subject */
    enum change_type deferred_type;
};

struct applier {
    struct fakeapi *api;
    struct withholder *withholder;
    struct map divergences; /* by "COLLECTION KEY" */
    string_list stirred;    /* the names of those that the subject has just changed */
    struct timer follow_up;
    struct buffer spare; /* for the next event's JSON. A filter may play others meanwhile. */
};

static void free_divergence(void *value)
{
    struct divergence *divergence = value;
    if (divergence) {
        free(divergence->key);
        free(divergence->base);
        free(divergence->deferred);
    }
    free(divergence);
}

/* The caller frees it. */
static char *name_of(const struct collection *collection, const char *key)
{
    struct buffer name = {0};
    buffer_add(&name, collection_name(collection));
    buffer_put(&name, ' ');
    buffer_add(&name, key);
    return buffer_take(&name);
}

static struct divergence *diverge(struct applier *applier, struct collection *collection,
                                  const char *key)
{
    AUTO_FREE char *name = name_of(collection, key);
    struct map_entry *slot = map_slot(&applier->divergences, text_of(name));
    if (!slot->value) {
        struct divergence *made = NEW(struct divergence);
        *made = (struct divergence){.collection = collection, .key = string_copy(key)};
        slot->value = made;
    }
    return slot->value;
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct applier *applier = context;
    if (change->author == AUTHOR_TAPE || !change->previous || !change->previous->is_verbatim)
        return;
    struct divergence *divergence =
        diverge(applier, change->object->collection, change->object->key);
    if (!divergence->base)
        divergence->base = text_copy(change->previous->json);
    if (change->author == AUTHOR_SUBJECT && applier->withholder) {
        VECTOR_PUSH(&applier->stirred, name_of(divergence->collection, divergence->key));
        timer_after(fakeapi_clock(applier->api), &applier->follow_up, 0);
    }
}

static bool is_same(struct text json, const struct object *current)
{
    AUTO_OBJECT *same = object_new(current->collection, json, current->revision, true);
    return text_equal(same->json, current->json);
}

/* The recording's object lives on, and someone has changed or deleted ours. */
static void apply_on_top(struct applier *applier, struct play *play, struct divergence *divergence)
{
    if (!play->current)
        return;
    AUTO_BUFFER merged = {0};
    merge_change(text_of(divergence->base), buffer_text(&play->json), play->current->json, &merged);
    string_replace(&divergence->base, text_copy(buffer_text(&play->json)));
    if (!is_same(buffer_text(&merged), play->current))
        store_put(fakeapi_store(applier->api), play->collection, buffer_text(&merged), true,
                  AUTHOR_TAPE);
}

static void apply(struct applier *applier, struct play *play, struct divergence *divergence,
                  bool is_edited)
{
    struct store *store = fakeapi_store(applier->api);
    struct text json = buffer_text(&play->json), uid = json_get_word(json, "metadata.uid");
    struct text base = divergence && divergence->base ? text_of(divergence->base) : NO_TEXT;
    struct object *current = play->current;
    if (play->type == CHANGE_DELETED) {
        /* After a gap, the tape has only the name of what was deleted. */
        bool has_last_state = !base.size && json_get(json, "metadata.resourceVersion").size;
        if (current)
            store_remove(store, current, has_last_state ? json : NO_TEXT, AUTHOR_TAPE);
    } else if (base.size && text_equal(uid, json_get_word(base, "metadata.uid"))) {
        apply_on_top(applier, play, divergence);
        return;
    } else if (current && !text_equal(uid, current->uid)) {
        store_remove(store, current, NO_TEXT, AUTHOR_TAPE);
        store_put(store, play->collection, json, true, AUTHOR_TAPE);
    } else if (!current || !is_edited || !is_same(json, current)) {
        store_put(store, play->collection, json, true, AUTHOR_TAPE);
    }
    if (divergence)
        string_replace(&divergence->base, NULL);
}

void applier_play(struct applier *applier, struct play play, struct text recorded)
{
    struct withholder *withholder = applier->withholder;
    struct store *store = fakeapi_store(applier->api);
    int64_t revision = store_revision(store);
    play.current = store_get(play.collection, play.key);
    play.json = applier->spare;
    applier->spare = (struct buffer){0};
    buffer_truncate(&play.json, 0);
    buffer_append(&play.json, recorded);
    bool is_played = !withholder || withholder->filter(withholder, &play);
    if (store_revision(store) != revision)
        play.current = store_get(play.collection, play.key);
    AUTO_FREE char *name = applier->divergences.count ? name_of(play.collection, play.key) : NULL;
    struct divergence *divergence = map_get(&applier->divergences, text_of(name));
    if (is_played)
        apply(applier, &play, divergence, !text_equal(recorded, buffer_text(&play.json)));
    buffer_free(&applier->spare);
    applier->spare = play.json;
    if (play.is_deferred) {
        divergence = diverge(applier, play.collection, play.key);
        string_replace(&divergence->deferred, text_copy(recorded));
        divergence->deferred_type = play.type;
    } else if (divergence && (is_played || play.is_repeat)) {
        string_replace(&divergence->deferred, NULL);
        if (!divergence->base)
            free_divergence(map_remove(&applier->divergences, text_of(name)));
    }
}

void applier_forget(struct applier *applier, const struct collection *collection, const char *key)
{
    AUTO_FREE char *name = name_of(collection, key);
    free_divergence(map_remove(&applier->divergences, text_of(name)));
}

static void follow_up(void *context)
{
    struct applier *applier = context;
    struct withholder *withholder = applier->withholder;
    SCOPED(string_list_free) string_list names = applier->stirred;
    applier->stirred = (string_list){0};
    VECTOR_EACH (name, &names) {
        const struct divergence *divergence = map_get(&applier->divergences, text_of(*name));
        if (!divergence)
            continue;
        AUTO_FREE char *key = string_copy(divergence->key);
        AUTO_FREE char *deferred = string_copy(divergence->deferred);
        struct play play = {divergence->deferred_type, divergence->collection, key,
                            .is_repeat = true};
        if (*deferred)
            applier_play(applier, play, text_of(deferred));
        if (withholder->follow_up)
            withholder->follow_up(withholder, play.collection, key);
    }
}

struct applier *applier_new(struct fakeapi *api, struct withholder *withholder)
{
    static const struct observer observer = {.on_change = on_change};
    struct applier *applier = NEW(struct applier);
    *applier =
        (struct applier){api, withholder, .follow_up = {.fire = follow_up, .context = applier}};
    fakeapi_observe(api, &observer, applier);
    return applier;
}

void applier_free(struct applier *applier)
{
    fakeapi_ignore(applier->api, applier);
    timer_stop(fakeapi_clock(applier->api), &applier->follow_up);
    map_clear(&applier->divergences, free_divergence);
    string_list_free(&applier->stirred);
    buffer_free(&applier->spare);
    free(applier);
}
