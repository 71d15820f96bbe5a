/* A small tape whose events follow from their numbers, so that any reading can be checked. */
#pragma once

#include "common/json/write.h"
#include "common/os/file.h"
#include "tape/tape.h"
#include "tests/unit/unit.h"

#include <unistd.h>

enum { PREAMBLE = 2, REFUSED = -1, WRONG = -2 };

/* Of every three, two fit in a page of LMDB's tree, and one overflows. */
static inline struct record sample_event(int number, struct buffer *json)
{
    json_write(json, "{'kind':'K','apiVersion':'v1','metadata':{'name':'%d'},'noise':'", number);
    for (uint32_t noise = (uint32_t)number, left = number % 3 ? 300 : 1200; left; left--)
        buffer_printf(json, "%08x", noise = noise * 1664525 + 1013904223);
    json_write(json, "'}");
    return (struct record){RECORD_ADDED, 0, SECOND * (number + 1), number + 1, buffer_text(json)};
}

static inline bool commit_event(struct tape_writer *writer, int number)
{
    AUTO_BUFFER json = {0};
    tape_append(writer, sample_event(number, &json));
    struct error error;
    return tape_commit(writer, 0, &error);
}

static inline struct tape_writer *begin(const char *path)
{
    struct error error;
    unlink(path);
    struct tape_writer *writer =
        tape_create(path, TEXT("{\"source\":\"test\",\"kubernetes\":\"\"}"), &error);
    tape_hurry(writer);
    tape_add_stream(writer, 0, "v1", TEXT("{}"));
    tape_append(writer, (struct record){RECORD_READY, 0, 0, 0, TEXT("{}")});
    assert_true(tape_commit(writer, 0, &error));
    return writer;
}

static inline void ignore(UNUSED void *context, UNUSED const struct record *record)
{
}

static inline bool is_sample(const struct record *record, int number)
{
    static struct buffer texts[64];
    static struct record known[COUNT(texts)];
    struct record *right = &known[number];
    if (!right->type)
        *right = sample_event(number, &texts[number]);
    return record->type == right->type && record->time == right->time &&
           record->revision == right->revision && text_equal(record->json, right->json);
}

/* How many events it has, or REFUSED, or WRONG. Takes the reader, which may be NULL. */
static inline int count_events(struct tape_reader *reader, struct error *error)
{
    int found = 0;
    enum tape_status status = TAPE_ERROR;
    struct record record;
    while (reader && found != WRONG && (status = tape_read(reader, &record, error)) == TAPE_RECORD)
        if (record_is_event(&record))
            found = is_sample(&record, found) ? found + 1 : WRONG;
    tape_reader_free(reader);
    return status == TAPE_ERROR ? REFUSED : found;
}

static inline void assert_holds(const char *path, int events)
{
    struct error error = {""};
    int found = count_events(tape_open(path, &error), &error);
    assert_string_equal(error.message, "");
    assert_int_equal(found, events);
}
