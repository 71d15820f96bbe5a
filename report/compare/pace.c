#include "report/compare/pace.h"

#include "common/json/scan.h"

static bool is_of_pace(const struct record *record)
{
    return record->type == RECORD_NOTE && text_is(json_get_word(record->json, "note"), "pace");
}

static nanoseconds duration_at(struct text note, const char *key)
{
    return MIN(MAX(json_get_integer(note, key, 0), 0), NEVER / 4);
}

bool pace_read_stretch(const char *path, bool *is_replay, struct stretch *stretch,
                       struct error *error)
{
    struct tape_reader *reader = tape_open(path, error);
    if (!reader)
        return false;
    bool is_run = text_is(json_get_word(buffer_text(&tape_facts(reader)->header), "source"), "run");
    enum tape_status status = TAPE_END;
    struct record record;
    *is_replay = false;
    tape_skim(reader);
    while (is_run && !*is_replay && (status = tape_read(reader, &record, error)) == TAPE_RECORD) {
        if (is_of_pace(&record) && time_parse(json_get_word(record.json, "from"), &stretch->from)) {
            stretch->length = duration_at(record.json, "length");
            *is_replay = true;
        }
    }
    tape_reader_free(reader);
    return status != TAPE_ERROR;
}

void pace_note(struct pace *pace, const struct record *note)
{
    if (!is_of_pace(note))
        return;
    AUTO_FREE char *speed = text_copy(json_get(note->json, "speed"));
    bool races = json_kind(text_of(speed)) != JSON_NUMBER;
    pace->has_raced |= races;
    pace->noted = MAX(pace->noted, duration_at(note->json, "position"));
    VECTOR_PUSH(&pace->changes,
                (struct pace_change){note->time, duration_at(note->json, "position"),
                                     races ? 1 : MAX(strtod(speed, NULL), 0)});
}

nanoseconds pace_position(struct pace *pace, nanoseconds time)
{
    while (pace->reached < pace->changes.count && pace->changes.items[pace->reached].time <= time)
        pace->reached++;
    if (!pace->reached)
        return 0;
    const struct pace_change *last = &pace->changes.items[pace->reached - 1];
    double run = time > last->time ? (double)(time - last->time) * last->speed : 0;
    pace->position = MAX(pace->position, last->position + (nanoseconds)MIN(run, (double)NEVER / 4));
    return pace->position;
}

void pace_free(struct pace *pace)
{
    free(pace->changes.items);
}
