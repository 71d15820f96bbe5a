#include "common/json/write.h"
#include "common/os/terminal.h"
#include "tape/commands/selection.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_STRETCHES_TOLD = 20 };

struct tally {
    long long starting, changes[3]; /* added, modified, deleted */
};

struct gap {
    char *resource, *reason;
    nanoseconds from, until;
};

struct problem {
    char *resource, *message;
    nanoseconds from, until; /* the second is 0 while it lasts */
};

struct survey {
    struct timeline timeline;
    struct map tallies; /* by resource */
    struct tally total;
    long long second, in_second, peak; /* the latest one, its events, and the most in any */
    VECTOR(struct gap) gaps;
    VECTOR(struct problem) problems;
    char *verdict;
};

static void on_note(void *context, const struct record *note)
{
    struct survey *survey = context;
    struct text kind = json_get_word(note->json, "note");
    if (text_is(kind, "verdict"))
        string_replace(&survey->verdict, json_get_string(note->json, "verdict.outcome"));
    if (text_is(kind, "problem"))
        VECTOR_PUSH(&survey->problems,
                    (struct problem){json_get_string(note->json, "resource"),
                                     json_get_string(note->json, "message"), note->time, 0});
    if (text_is(kind, "recovered"))
        VECTOR_EACH (problem, &survey->problems)
            if (!problem->until &&
                text_is(json_get_word(note->json, "resource"), problem->resource))
                problem->until = note->time;
}

static void on_gap(void *context, const struct record *gap)
{
    struct survey *survey = context;
    const struct tape_stream *stream = survey->timeline.streams.items[gap->stream];
    VECTOR_PUSH(&survey->gaps,
                (struct gap){discovered_name(stream_resource(stream)),
                             json_get_string(gap->json, "reason"), gap_start(gap), gap->time});
}

static void count(struct survey *survey, const struct timeline_event *event)
{
    AUTO_FREE char *name = discovered_name(stream_resource(event->stream));
    struct map_entry *slot = map_slot(&survey->tallies, text_of(name));
    if (!slot->value)
        slot->value = NEW(struct tally);
    struct tally *tallies[] = {slot->value, &survey->total};
    ARRAY_EACH (tally, tallies) {
        if (event->is_start)
            (*tally)->starting++;
        else
            (*tally)->changes[event->record.type - RECORD_ADDED]++;
    }
    if (event->offset / SECOND != survey->second)
        survey->in_second = 0;
    survey->second = event->offset / SECOND;
    survey->in_second += !event->is_start;
    survey->peak = MAX(survey->peak, survey->in_second);
}

static bool take_survey(struct survey *survey, const char *path, struct error *error)
{
    survey->timeline = (struct timeline){
        .activity = "reading", .on_note = on_note, .on_gap = on_gap, .context = survey};
    const struct timeline_event *event;
    bool ok = timeline_open(&survey->timeline, path, error);
    while (ok && (ok = timeline_next(&survey->timeline, &event, error)) && event)
        count(survey, event);
    progress_clear(&survey->timeline.progress);
    return ok;
}

static void survey_free(struct survey *survey)
{
    timeline_close(&survey->timeline);
    map_clear(&survey->tallies, free);
    VECTOR_EACH (gap, &survey->gaps) {
        free(gap->resource);
        free(gap->reason);
    }
    VECTOR_EACH (problem, &survey->problems) {
        free(problem->resource);
        free(problem->message);
    }
    free(survey->gaps.items);
    free(survey->problems.items);
    free(survey->verdict);
}

static long long events_of(const struct tally *tally)
{
    return tally->changes[0] + tally->changes[1] + tally->changes[2];
}

static double rate_of(const struct survey *survey, const struct tally *tally)
{
    return (double)events_of(tally) / time_seconds(MAX(survey->timeline.length, SECOND));
}

/* The caller frees it. */
static char *describe_problem(const struct problem *problem)
{
    if (!problem->until)
        return string_format("%s: %s", problem->resource, problem->message);
    return string_format("%s: %s (from %s, over after %s)", problem->resource, problem->message,
                         time_format(problem->from, 0).text,
                         duration_format(MAX(problem->until - problem->from, 0)).text);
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
    json_write(&json,
               ",'writing':%.*s,'folded':%.*s,'eventsPerSecond':%f,'peakEventsPerSecond':%lld",
               TEXT_ARG(json_truth(facts->has_writer)), TEXT_ARG(json_truth(timeline->is_folded)),
               rate_of(survey, &survey->total), survey->peak);
    json_write(&json, ",'missed':[");
    VECTOR_EACH (gap, &survey->gaps) {
        json_comma(&json);
        json_write(&json, "{'resource':%s,'from':%s,'until':%s,'reason':%s}", gap->resource,
                   time_format(gap->from, 9).text, time_format(gap->until, 9).text, gap->reason);
    }
    buffer_put(&json, ']');
    if (survey->verdict)
        json_write(&json, ",'verdict':%s", survey->verdict);
    json_write(&json, ",'problems':[");
    VECTOR_EACH (problem, &survey->problems) {
        AUTO_FREE char *words = describe_problem(problem);
        json_comma(&json);
        json_write(&json, "%s", words);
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
    printf("\n%-*s %9s %9s %9s %9s %9s\n", width, "resource", "at start", "added", "modified",
           "deleted", "a second");
    MAP_EACH (entry, &survey->tallies) {
        const struct tally *tally = entry->value;
        terminal_print("%-*s %9lld %9lld %9lld %9lld %9.2f", width, entry->key.data,
                       tally->starting, tally->changes[0], tally->changes[1], tally->changes[2],
                       rate_of(survey, tally));
    }
}

/* An outage leaves a gap in every stream. Those that overlap and have one reason share a line. */
static void print_gaps(const struct survey *survey)
{
    terminal_print("gaps      %zu", survey->gaps.count);
    for (size_t first = 0, next = 0, lines = 0; first < survey->gaps.count; first = next) {
        if (lines++ == MOST_STRETCHES_TOLD) {
            terminal_print("          and %zu more, which --json lists",
                           survey->gaps.count - first);
            return;
        }
        struct gap all = survey->gaps.items[first];
        for (next = first + 1; next < survey->gaps.count; next++) {
            const struct gap *gap = &survey->gaps.items[next];
            if (gap->from > all.until || !string_equal(gap->reason, all.reason))
                break;
            all.from = MIN(all.from, gap->from);
            all.until = MAX(all.until, gap->until);
        }
        AUTO_BUFFER others = {0};
        if (next - first > 1)
            buffer_printf(&others, " and %zu more", next - first - 1);
        terminal_print("          %s for %s, in %s%s: %s", time_format(all.from, 0).text,
                       duration_format(all.until - all.from).text, all.resource,
                       buffer_string(&others), all.reason);
    }
}

static const char *state_of(const struct tape_facts *facts)
{
    if (facts->has_writer)
        return ", being written";
    return facts->is_closed ? "" : ", not closed: its writer was killed, or could not write";
}

static void print_plain(const struct survey *survey, const char *path)
{
    const struct timeline *timeline = &survey->timeline;
    const struct tape_facts *facts = tape_facts(timeline->reader);
    struct text header = buffer_text(&facts->header), release = json_get_word(header, "kubernetes");
    terminal_print("tape      %s, format %d, %" PRIu64 " KB%s", path, TAPE_VERSION,
                   facts->bytes / 1024, state_of(facts));
    terminal_print("source    %.*s%s%s%.*s", TEXT_ARG(json_get_word(header, "source")),
                   json_get_bool(header, "cut") ? ", then cut" : "",
                   release.size ? ", Kubernetes " : "", TEXT_ARG(release));
    if (json_get_word(header, "filter").size)
        terminal_print("only      %.*s", TEXT_ARG(json_get_word(header, "filter")));
    terminal_print("span      %s from %s%s", duration_format(timeline->length).text,
                   time_format(timeline->start, 0).text,
                   timeline->is_folded ? "; earlier events were folded into the starting state"
                                       : "");
    long long starting = survey->total.starting, events = events_of(&survey->total);
    long long resources = (long long)timeline->streams.count;
    terminal_print("holds     %lld object%s at the start, then %lld event%s, of %lld resource%s",
                   starting, noun_ending(starting), events, noun_ending(events), resources,
                   noun_ending(resources));
    terminal_print("rate      %.2f events a second, and %lld in the busiest",
                   rate_of(survey, &survey->total), survey->peak);
    print_gaps(survey);
    JSON_ELEMENTS (what, json_get(header, "redacted"))
        terminal_print("redacted  %.*s", TEXT_ARG(json_word(what.value)));
    if (survey->verdict)
        terminal_print("verdict   %s", survey->verdict);
    VECTOR_EACH (problem, &survey->problems) {
        AUTO_FREE char *words = describe_problem(problem);
        terminal_print("problem   %s", words);
    }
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
    struct tape_reader *reader = tape_open(path, error);
    if (!reader)
        return false;
    struct progress progress = {0};
    bool has_start = false;
    enum tape_status status;
    for (struct record record; (status = tape_read(reader, &record, error)) == TAPE_RECORD;) {
        has_start |= record.type == RECORD_READY;
        progress_tell(&progress, "verifying: %d%%", tape_percent(reader));
    }
    progress_clear(&progress);
    bool ok =
        status == TAPE_END && tape_check_indexes(reader, error) && tape_check_pages(reader, error);
    if (ok)
        terminal_print("%s is whole: %" PRIu64 " records%s%s", path, tape_facts(reader)->records,
                       state_of(tape_facts(reader)),
                       has_start ? ""
                                 : "; it cannot be played, as its first lists were not finished");
    tape_reader_free(reader);
    return ok;
}
