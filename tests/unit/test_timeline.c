/* What only a recorder writes: first lists of different ages, and streams from another store. */
#include "common/json/write.h"
#include "common/os/file.h"
#include "tape/timeline.h"
#include "tests/unit/unit.h"

enum { OWNERS, DEPENDENTS, ELSEWHERE };

/* An object is known by its version. A listed one has no revision on the tape. */
static void add(struct tape_writer *writer, uint32_t stream, int version, bool is_listed)
{
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'kind':'K','apiVersion':'v1','metadata':{'name':'%d','resourceVersion':'%d'}}",
               version, version);
    tape_append(writer, (struct record){RECORD_ADDED, stream, SECOND, is_listed ? 0 : version,
                                        buffer_text(&json)});
}

TEST(the_start_is_one_moment_and_only_comparable_events_are_sorted)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    struct tape_writer *writer =
        tape_create(path, TEXT("{\"source\":\"test\",\"kubernetes\":\"\"}"), &error);
    for (int i = 0; i <= ELSEWHERE; i++)
        tape_add_stream(writer, 0, "v1", TEXT("{}"));
    add(writer, OWNERS, 5, true);      /* listed at version 10 */
    add(writer, DEPENDENTS, 18, true); /* and at 20 */
    tape_append(writer, (struct record){RECORD_READY, 0, SECOND, 20, TEXT("{\"unordered\":[2]}")});
    add(writer, DEPENDENTS, 31, false);
    add(writer, ELSEWHERE, 2, false);
    add(writer, OWNERS, 15, false); /* the owner of 18 */
    add(writer, OWNERS, 30, false);
    add(writer, DEPENDENTS, 50, false);
    tape_append(writer, (struct record){RECORD_GAP, OWNERS, SECOND, 0, TEXT("{}")});
    add(writer, OWNERS, 40, true);
    assert_true(tape_close(writer, SECOND, &error));

    SCOPED(timeline_close) struct timeline timeline = {0};
    AUTO_BUFFER order = {0};
    assert_true(timeline_open(&timeline, path, &error));
    for (const struct timeline_event *event; timeline_next(&timeline, &event, &error) && event;)
        buffer_printf(&order, "%s%.*s ", event->is_start ? "=" : "+",
                      TEXT_ARG(json_get_word(event->record.json, "metadata.name")));
    folder_remove(folder);
    assert_string_equal(order.data, "=5 =15 =18 +30 +31 +2 +50 +40 ");
    assert_int_equal(timeline.gaps, 1);
}

/* The object of that version, of a size that makes the test's tape longer than what is copied. */
static char *big_object(int version)
{
    return string_format("{\"kind\":\"K\",\"apiVersion\":\"v1\",\"metadata\":{\"name\":\"%d\"},"
                         "\"data\":\"%0*d\"}",
                         version, 3000 + version % 1000, version);
}

static void add_big(struct tape_writer *writer, int version)
{
    AUTO_FREE char *json = big_object(version);
    tape_append(writer, (struct record){RECORD_ADDED, version % 3 ? OWNERS : DEPENDENTS, SECOND,
                                        version, text_of(json)});
}

TEST(events_come_whole_and_in_order_from_far_ahead)
{
    enum { EVENTS = 9000, LATENESS = 3000 };
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    struct tape_writer *writer =
        tape_create(path, TEXT("{\"source\":\"test\",\"kubernetes\":\"\"}"), &error);
    for (int i = 0; i < ELSEWHERE; i++)
        tape_add_stream(writer, 0, "v1", TEXT("{}"));
    tape_append(writer, (struct record){RECORD_READY, 0, SECOND, 0, TEXT("{}")});
    for (int i = 1; i <= EVENTS + LATENESS; i++) {
        if (i % 3 && i <= EVENTS)
            add_big(writer, i);
        else if (i % 3 == 0 && i > LATENESS)
            add_big(writer, i - LATENESS);
    }
    assert_true(tape_close(writer, SECOND, &error));

    static const int stops[] = {EVENTS, EVENTS / 2}; /* the second leaves events behind */
    ARRAY_EACH (stop, stops) {
        SCOPED(timeline_close) struct timeline timeline = {0};
        const struct timeline_event *event;
        assert_true(timeline_open(&timeline, path, &error));
        for (int version = 1; version <= *stop; version++) {
            AUTO_FREE char *json = big_object(version);
            assert_true(timeline_next(&timeline, &event, &error));
            assert_true(event && text_is(event->record.json, json));
        }
    }
    folder_remove(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_is_one_moment_and_only_comparable_events_are_sorted),
        cmocka_unit_test(events_come_whole_and_in_order_from_far_ahead)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
