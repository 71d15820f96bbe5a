#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/map.h"
#include "recorder/timeline.h"
#include "replay/tapes/tapes.h"

#include <inttypes.h>
#include <stdio.h>

struct tally {
    long long starting, changes[3]; /* added, modified, deleted */
};

struct survey {
    struct timeline timeline;
    struct map tallies; /* by resource */
    struct tally total;
    string_list problems;
    char *verdict;
};

static void on_note(void *context, const struct record *note)
{
    struct survey *survey = context;
    struct text kind = json_get_word(note->json, "note");
    if (text_is(kind, "verdict"))
        string_replace(&survey->verdict, json_get_string(note->json, "verdict.outcome"));
    if (!text_is(kind, "problem"))
        return;
    AUTO_FREE char *resource = json_get_string(note->json, "resource");
    AUTO_FREE char *message = json_get_string(note->json, "message");
    VECTOR_PUSH(&survey->problems, string_format("%s: %s", resource, message));
}

static void count(struct survey *survey, const struct timeline_event *event)
{
    struct text group = name_group(text_of(event->stream->api_version));
    AUTO_FREE char *name =
        string_format("%.*s%s%.*s", TEXT_ARG(json_get_word(text_of(event->stream->entry), "name")),
                      group.size ? "." : "", TEXT_ARG(group));
    struct map_entry *slot = map_slot(&survey->tallies, text_of(name));
    if (!slot->value)
        slot->value = NEW(struct tally);
    struct tally *tallies[] = {slot->value, &survey->total};
    ARRAY_EACH (tally, tallies)
        ++*(event->is_start ? &(*tally)->starting
                            : &(*tally)->changes[event->record.type - RECORD_ADDED]);
}

static bool take_survey(struct survey *survey, const char *path, struct error *error)
{
    survey->timeline = (struct timeline){.on_note = on_note, .context = survey};
    const struct timeline_event *event;
    bool ok = timeline_open(&survey->timeline, path, error);
    while (ok && (ok = timeline_next(&survey->timeline, &event, error)) && event)
        count(survey, event);
    return ok;
}

static void survey_free(struct survey *survey)
{
    timeline_close(&survey->timeline);
    map_clear(&survey->tallies, free);
    string_list_free(&survey->problems);
    free(survey->verdict);
}

static long long events_of(const struct tally *tally)
{
    return tally->changes[0] + tally->changes[1] + tally->changes[2];
}

static void print_json(const struct survey *survey)
{
    const struct timeline *timeline = &survey->timeline;
    const struct tape_facts *facts = tape_facts(timeline->reader);
    AUTO_BUFFER json = {0};
    json_write(&json, "{'format':%d", TAPE_VERSION);
    JSON_MEMBERS (member, buffer_text(&facts->header)) {
        json_key(&json, member.key);
        buffer_append(&json, member.value);
    }
    json_write(&json,
               ",'bytes':%lld,'closed':%.*s,'start':%s,'seconds':%f,'objects':%lld,'events':%lld,'"
               "gaps':%lld",
               (long long)facts->bytes, TEXT_ARG(json_truth(facts->is_closed)),
               time_format(timeline->start, 9).text, time_seconds(timeline->length),
               survey->total.starting, events_of(&survey->total), (long long)timeline->gaps);
    if (survey->verdict)
        json_write(&json, ",'verdict':%s", survey->verdict);
    json_write(&json, ",'problems':[");
    VECTOR_EACH (problem, &survey->problems) {
        json_comma(&json);
        json_write(&json, "%s", *problem);
    }
    json_write(&json, "],'resources':{");
    MAP_EACH (entry, &survey->tallies) {
        const struct tally *tally = entry->value;
        json_comma(&json);
        json_write(&json, "%s:{'objects':%lld,'added':%lld,'modified':%lld,'deleted':%lld}",
                   entry->key.data, tally->starting, tally->changes[0], tally->changes[1],
                   tally->changes[2]);
    }
    printf("%s}}\n", json.data);
}

static void print_table(const struct survey *survey)
{
    int width = (int)strlen("resource");
    MAP_EACH (entry, &survey->tallies)
        width = MAX(width, (int)entry->key.size);
    printf("\n%-*s %9s %9s %9s %9s\n", width, "resource", "at start", "added", "modified",
           "deleted");
    MAP_EACH (entry, &survey->tallies) {
        const struct tally *tally = entry->value;
        printf("%-*s %9lld %9lld %9lld %9lld\n", width, entry->key.data, tally->starting,
               tally->changes[0], tally->changes[1], tally->changes[2]);
    }
}

static void print_plain(const struct survey *survey, const char *path)
{
    const struct timeline *timeline = &survey->timeline;
    const struct tape_facts *facts = tape_facts(timeline->reader);
    struct text header = buffer_text(&facts->header), release = json_get_word(header, "kubernetes");
    printf("tape      %s, format %d, %" PRIu64 " KB%s\n", path, TAPE_VERSION, facts->bytes / 1024,
           facts->is_closed ? "" : ", not closed: it is being written, or its writer was killed");
    printf("source    %.*s%s%.*s\n", TEXT_ARG(json_get_word(header, "source")),
           release.size ? ", Kubernetes " : "", TEXT_ARG(release));
    printf("span      %s from %s\n", duration_format(timeline->length).text,
           time_format(timeline->start, 0).text);
    long long starting = survey->total.starting, events = events_of(&survey->total);
    long long resources = (long long)timeline->streams.count;
    printf("holds     %lld object%s at the start, then %lld event%s, of %lld resource%s\n",
           starting, noun_ending(starting), events, noun_ending(events), resources,
           noun_ending(resources));
    printf("gaps      %" PRIu64 "\n", timeline->gaps);
    JSON_ELEMENTS (what, json_get(header, "redacted"))
        printf("redacted  %.*s\n", TEXT_ARG(json_word(what.value)));
    if (survey->verdict)
        printf("verdict   %s\n", survey->verdict);
    VECTOR_EACH (problem, &survey->problems)
        printf("problem   %s\n", *problem);
    print_table(survey);
}

bool tape_print_info(const char *path, bool as_json, struct error *error)
{
    SCOPED(survey_free) struct survey survey = {0};
    if (!take_survey(&survey, path, error))
        return false;
    if (as_json)
        print_json(&survey);
    else
        print_plain(&survey, path);
    return true;
}

bool tape_verify(const char *path, struct error *error)
{
    SCOPED(survey_free) struct survey survey = {0};
    if (!take_survey(&survey, path, error))
        return false;
    printf("%s is whole: %" PRIu64 " records\n", path, tape_facts(survey.timeline.reader)->records);
    return true;
}
