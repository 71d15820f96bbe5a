#include "tape/format/ledger.h"

#include "common/json/scan.h"

enum topic { DECLARATION, LAST_RECORD, LAST_GAP_OR_MARK, READINESS, OBJECT, PROBLEM };

void ledger_free(struct ledger *ledger)
{
    map_clear(&ledger->entries, free);
    buffer_free(&ledger->key);
}

static void choose(struct ledger *ledger, enum topic topic, uint32_t stream)
{
    buffer_truncate(&ledger->key, 0);
    tape_put_integer(&ledger->key, topic, 1);
    tape_put_integer(&ledger->key, stream, 4);
}

/* Of the chosen key. */
static void settle(struct ledger *ledger, bool matters, struct place place)
{
    if (!matters) {
        free(map_remove(&ledger->entries, buffer_text(&ledger->key)));
        return;
    }
    struct map_entry *slot = map_slot(&ledger->entries, buffer_text(&ledger->key));
    if (!slot->value)
        slot->value = NEW(struct place);
    *(struct place *)slot->value = place;
}

static void enter_note(struct ledger *ledger, struct text note, struct place place)
{
    struct text kind = json_get_word(note, "note");
    if (!text_in_list(kind, "problem,recovered"))
        return;
    choose(ledger, PROBLEM, 0);
    buffer_append(&ledger->key, json_get_word(note, "resource"));
    settle(ledger, text_is(kind, "problem"), place);
}

void ledger_enter(struct ledger *ledger, const struct record *record, struct place place)
{
    if (record->type == RECORD_NOTE) {
        enter_note(ledger, record->json, place);
        return;
    }
    enum topic topic = record->type == RECORD_RESOURCE ? DECLARATION
                       : record->type == RECORD_READY  ? READINESS
                                                       : LAST_RECORD;
    choose(ledger, topic, record->stream);
    settle(ledger, true, place);
    if (record->type == RECORD_GAP || record->type == RECORD_MARK) {
        choose(ledger, LAST_GAP_OR_MARK, record->stream);
        settle(ledger, true, place);
    } else if (record_is_event(record)) {
        choose(ledger, OBJECT, record->stream);
        buffer_append(&ledger->key, json_get(record->json, "metadata.namespace"));
        buffer_append(&ledger->key, json_get(record->json, "metadata.name"));
        settle(ledger, record->type != RECORD_DELETED, place);
    }
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return (a->record > b->record) - (a->record < b->record);
}

places ledger_list(const struct ledger *ledger)
{
    places all = {0};
    MAP_EACH (entry, &ledger->entries)
        VECTOR_PUSH(&all, *(struct place *)entry->value);
    VECTOR_SORT(&all, compare_places);
    size_t kept = 0;
    VECTOR_EACH (place, &all)
        if (!kept || all.items[kept - 1].record != place->record)
            all.items[kept++] = *place;
    all.count = kept;
    return all;
}
