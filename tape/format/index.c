#include "tape/format/index.h"

#include "common/json/scan.h"

enum topic { DECLARATION, LAST_RECORD, LAST_GAP_OR_MARK, READINESS, OBJECT, PROBLEM };

void index_builder_free(struct index_builder *index)
{
    map_clear(&index->entries, free);
    buffer_free(&index->key);
}

static void choose(struct index_builder *index, enum topic topic, uint32_t stream)
{
    buffer_truncate(&index->key, 0);
    tape_put_integer(&index->key, topic, 1);
    tape_put_integer(&index->key, stream, 4);
}

/* Of the chosen key. */
static void settle(struct index_builder *index, bool matters, struct place place)
{
    if (!matters) {
        free(map_remove(&index->entries, buffer_text(&index->key)));
        return;
    }
    struct map_entry *slot = map_slot(&index->entries, buffer_text(&index->key));
    if (!slot->value)
        slot->value = NEW(struct place);
    *(struct place *)slot->value = place;
}

static void enter_note(struct index_builder *index, struct text note, struct place place)
{
    struct text kind = json_get_word(note, "note");
    if (!text_in_list(kind, "problem,recovered"))
        return;
    choose(index, PROBLEM, 0);
    buffer_append(&index->key, json_get_word(note, "resource"));
    settle(index, text_is(kind, "problem"), place);
}

void index_builder_add(struct index_builder *index, const struct record *record, struct place place)
{
    if (record->type == RECORD_NOTE) {
        enter_note(index, record->json, place);
        return;
    }
    enum topic topic = record->type == RECORD_RESOURCE ? DECLARATION
                       : record->type == RECORD_READY  ? READINESS
                                                       : LAST_RECORD;
    choose(index, topic, record->stream);
    settle(index, true, place);
    if (record->type == RECORD_GAP || record->type == RECORD_MARK) {
        choose(index, LAST_GAP_OR_MARK, record->stream);
        settle(index, true, place);
    } else if (record_is_event(record)) {
        choose(index, OBJECT, record->stream);
        buffer_append(&index->key, json_get(record->json, "metadata.namespace"));
        buffer_append(&index->key, json_get(record->json, "metadata.name"));
        settle(index, record->type != RECORD_DELETED, place);
    }
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return (a->record > b->record) - (a->record < b->record);
}

places index_builder_list(const struct index_builder *index)
{
    places all = {0};
    MAP_EACH (entry, &index->entries)
        VECTOR_PUSH(&all, *(struct place *)entry->value);
    VECTOR_SORT(&all, compare_places);
    size_t kept = 0;
    VECTOR_EACH (place, &all)
        if (!kept || all.items[kept - 1].record != place->record)
            all.items[kept++] = *place;
    all.count = kept;
    return all;
}
