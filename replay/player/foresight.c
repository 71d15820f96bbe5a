#include "replay/player/foresight.h"

#include "common/json/scan.h"

/* What is kept of fewer objects stays in the processor's cache. */
enum { FEWEST_OBJECTS = 4096 };

/* It leaves escapes as they are, and stops as soon as it can. */
static void guess_key(struct buffer *out, struct text json)
{
    struct json_cursor member = json_open(json, JSON_OBJECT);
    while (json_reach(&member) && !text_is(member.key, "metadata"))
        json_pass(&member, NULL);
    struct text metadata = text_is(member.key, "metadata") ? member.value : NO_TEXT;
    struct text name = NO_TEXT, namespace = NO_TEXT;
    JSON_MEMBERS (field, metadata) {
        if (text_is(field.key, "name"))
            name = json_word(field.value);
        else if (text_is(field.key, "namespace"))
        namespace = json_word(field.value);
        if (name.size && namespace.size)
            break;
    }
    buffer_append(out, namespace);
    if (namespace.size)
        buffer_put(out, '/');
    buffer_append(out, name);
}

void foresee(struct foresight *self, struct fakeapi *api, const struct collection *collection,
             const struct timeline *timeline)
{
    const struct timeline_event *event = timeline->current;
    if (event->is_start || collection_count(collection) < FEWEST_OBJECTS)
        return;
    while (self->reached.count <= event->record.stream)
        VECTOR_PUSH(&self->reached, 0);
    uint64_t *reached = &self->reached.items[event->record.stream];
    if (event->arrival <= *reached)
        return;
    struct key_batch batch = {0};
    buffer_truncate(&self->keys, 0);
    for (const struct timeline_event *next = STAILQ_FIRST(&event->stream->queue);;
         event = next, next = STAILQ_NEXT(next, link)) {
        struct text json = parking_peek(&timeline->parking, &event->held);
        if (!json.size)
            break;
        size_t start = self->keys.size;
        guess_key(&self->keys, json);
        batch.keys[batch.count++].size = self->keys.size - start;
        *reached = event->arrival;
        if (!next || batch.count == KEY_BATCH)
            break;
    }
    const char *key = buffer_string(&self->keys);
    for (size_t i = 0; i < batch.count; key += batch.keys[i++].size)
        batch.keys[i].data = key;
    fakeapi_foresee(api, collection, &batch);
}

void foresight_free(struct foresight *self)
{
    free(self->reached.items);
    buffer_free(&self->keys);
}
