/* Moves the end of the disk through every write of a recording and of a fold. */
#include "common/file.h"
#include "common/json/write.h"
#include "recorder/fold.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* The step is no multiple of a page, so that writes are also cut in the middle. */
enum { EVENTS = 12, NOISE = 600, PREAMBLE = 2, SMALLEST = 16 * 1024, STEP = 3000 };

static void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}

static bool commit_event(struct tape_writer *writer, int number)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{'kind':'K','apiVersion':'v1','metadata':{'name':'%d'},'noise':'", number);
    for (uint32_t noise = (uint32_t)number, i = 0; i < NOISE; i++)
        buffer_printf(&json, "%08x", noise = noise * 1664525 + 1013904223);
    json_write(&json, "'}");
    tape_append(writer, (struct record){RECORD_ADDED, 0, SECOND * (number + 1), number + 1,
                                        buffer_text(&json)});
    struct error error;
    return tape_commit(writer, 0, &error);
}

static struct tape_writer *begin(const char *path)
{
    struct error error;
    unlink(path);
    struct tape_writer *writer = tape_create(path, "test", "", &error);
    tape_hurry(writer);
    tape_add_stream(writer, 0, "v1", TEXT("{}"));
    tape_append(writer, (struct record){RECORD_READY, 0, 0, 0, TEXT("{}")});
    assert_true(tape_commit(writer, 0, &error));
    return writer;
}

static void assert_holds(const char *path, int events)
{
    struct error error;
    struct tape_reader *reader = tape_open(path, &error);
    assert_non_null(reader);
    int found = 0;
    enum tape_status status;
    for (struct record record; (status = tape_read(reader, &record, &error)) == TAPE_RECORD;)
        if (record_is_event(&record))
            assert_int_equal(record.revision, ++found);
    tape_reader_free(reader);
    assert_int_equal(status, TAPE_END);
    assert_int_equal(found, events);
}

static void ignore(UNUSED void *context, UNUSED const struct record *record)
{
}

TEST(a_full_disk_keeps_every_commit_and_the_tape_can_go_on)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    int failures = 0;
    for (int room = SMALLEST, saved = 0; saved < EVENTS; room += STEP) {
        struct tape_writer *writer = begin(path);
        limit_files((rlim_t)room);
        for (saved = 0; saved < EVENTS && commit_event(writer, saved);)
            saved++;
        limit_files(RLIM_INFINITY);
        failures += saved < EVENTS;
        if (saved < EVENTS)
            assert_false(commit_event(writer, saved));
        tape_release(writer);
        assert_holds(path, saved);

        writer = tape_reopen(path, ignore, NULL, &error);
        assert_non_null(writer);
        tape_hurry(writer);
        assert_true(commit_event(writer, saved));
        tape_release(writer);
        assert_holds(path, saved + 1);
    }
    folder_remove(folder);
    assert_true(failures > EVENTS);
}

TEST(a_fold_without_room_leaves_the_tape_as_it_was)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    AUTO_FREE char *draft = string_format("%s.folding", path);
    struct tape_writer *writer = begin(path);
    for (int number = 0; number < EVENTS; number++)
        assert_true(commit_event(writer, number));
    int failures = 0;
    for (enum tape_status status = TAPE_ERROR; status != TAPE_END;) {
        limit_files((rlim_t)failures * STEP);
        struct fold *fold = fold_new(writer, EVENTS / 2 * SECOND, UINT64_MAX, &error);
        status = fold ? fold_step(fold, NEVER, &error) : TAPE_ERROR;
        fold_free(fold);
        limit_files(RLIM_INFINITY);
        failures += status != TAPE_END;
        assert_true(failures < 100);
        assert_holds(path, EVENTS);
        assert_int_not_equal(access(draft, F_OK), 0);
    }
    assert_int_equal(tape_extent(writer).starting_records, PREAMBLE + EVENTS / 2);
    tape_release(writer);
    folder_remove(folder);
    assert_true(failures > 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_disk_keeps_every_commit_and_the_tape_can_go_on),
        cmocka_unit_test(a_fold_without_room_leaves_the_tape_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
