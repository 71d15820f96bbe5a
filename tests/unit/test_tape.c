/* Moves the end of the disk, and a single error, through every write of a recording and a
 * compaction. */
#include "tape/compaction.h"
#include "tests/unit/sample_tape.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* The step is no multiple of a page, so that writes are also cut in the middle. */
enum { EVENTS = 12, SMALLEST = 16 * 1024, STEP = 3000 };

static void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}

/* These stand in for the C library's, which LMDB calls. Once `calls_left` have been made, the next
 * fails, or writes only half. */
static int calls_left = -1;
static bool writes_half;
#define STANDS_IN(name) __asm__(name) __attribute__((visibility("default")))
ssize_t our_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
    STANDS_IN("pwrite");
ssize_t our_writev(int descriptor, const struct iovec *parts, int count) STANDS_IN("writev");
int our_fdatasync(int descriptor) STANDS_IN("fdatasync");

static bool is_due(void)
{
    errno = EIO;
    return calls_left >= 0 && calls_left-- == 0;
}

ssize_t our_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    bool fails = is_due();
    return fails && !writes_half
               ? -1
               : syscall(SYS_pwrite64, descriptor, bytes, fails ? size / 2 : size, offset);
}

ssize_t our_writev(int descriptor, const struct iovec *parts, int count)
{
    bool fails = is_due();
    return fails && !writes_half
               ? -1
               : syscall(SYS_writev, descriptor, parts, fails ? count / 2 : count);
}

int our_fdatasync(UNUSED int descriptor)
{
    return is_due() ? -1 : 0;
}

static void fail_in_round(int round)
{
    calls_left = round / 2;
    writes_half = round % 2;
}

static bool has_fired(void)
{
    bool is_spent = calls_left < 0;
    calls_left = -1;
    return is_spent;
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

TEST(a_compaction_without_room_leaves_the_tape_as_it_was)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    AUTO_FREE char *successor = string_format("%s.folding", path);
    struct tape_writer *writer = begin(path);
    for (int number = 0; number < EVENTS; number++)
        assert_true(commit_event(writer, number));
    int failures = 0;
    for (enum tape_status status = TAPE_ERROR; status != TAPE_END;) {
        limit_files((rlim_t)failures * STEP);
        struct compaction *compaction =
            compaction_new(writer, EVENTS / 2 * SECOND, UINT64_MAX, &error);
        status = compaction ? compaction_step(compaction, NEVER, &error) : TAPE_ERROR;
        compaction_free(compaction);
        limit_files(RLIM_INFINITY);
        failures += status != TAPE_END;
        assert_true(failures < 100);
        assert_holds(path, EVENTS);
        assert_int_not_equal(access(successor, F_OK), 0);
    }
    assert_int_equal(tape_extent(writer).starting_records, PREAMBLE + EVENTS / 2);
    tape_release(writer);
    folder_remove(folder);
    assert_true(failures > 5);
}

TEST(any_one_error_is_told_and_keeps_every_commit)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    int round = 0;
    for (bool is_closed = false; !is_closed; round++) {
        tape_release(begin(path));
        struct tape_writer *writer = tape_reopen(path, ignore, NULL, &error); /* in no hurry */
        fail_in_round(round);
        int saved = 0;
        while (saved < EVENTS / 2 && commit_event(writer, saved))
            saved++;
        is_closed = tape_close(writer, 0, &error);
        assert_int_equal(has_fired(), !is_closed);
        assert_true(is_closed || strstr(error.message, "cannot write"));
        assert_holds(path, saved);
        assert_in_range(count_events(tape_salvage(path, &error), &error), saved, saved + 1);

        writer = tape_reopen(path, ignore, NULL, &error);
        assert_non_null(writer);
        assert_true(commit_event(writer, saved) && commit_event(writer, saved + 1));
        tape_release(writer);
        assert_holds(path, saved + 2);
        assert_int_equal(count_events(tape_salvage(path, &error), &error), saved + 2);
    }
    folder_remove(folder);
    assert_true(round > 3 * EVENTS);
}

TEST(any_one_error_leaves_no_tape_that_could_be_made_again)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    int round = 0;
    for (bool is_made = false; !is_made; round++) {
        fail_in_round(round);
        struct tape_writer *writer =
            tape_create(path, TEXT("{\"source\":\"test\",\"kubernetes\":\"\"}"), &error);
        if (writer) {
            tape_hurry(writer);
            tape_add_stream(writer, 0, "v1", TEXT("{}"));
            commit_event(writer, 0);
            is_made = tape_finish(writer, 0, &error);
        }
        assert_int_equal(has_fired(), !is_made);
        assert_int_equal(access(path, F_OK) == 0, is_made);
    }
    assert_holds(path, 1);
    folder_remove(folder);
    assert_true(round > 20);
}

TEST(any_one_error_in_a_compaction_leaves_the_tape_as_it_was)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    AUTO_FREE char *successor = string_format("%s.folding", path);
    struct tape_writer *writer = begin(path);
    for (int number = 0; number < EVENTS; number++)
        assert_true(commit_event(writer, number));
    int round = 0;
    for (enum tape_status status = TAPE_ERROR; status != TAPE_END; round++) {
        fail_in_round(round);
        struct compaction *compaction =
            compaction_new(writer, EVENTS / 2 * SECOND, UINT64_MAX, &error);
        status = compaction ? compaction_step(compaction, NEVER, &error) : TAPE_ERROR;
        compaction_free(compaction);
        assert_int_equal(has_fired(), status != TAPE_END);
        assert_holds(path, EVENTS);
        assert_int_not_equal(access(successor, F_OK), 0);
    }
    tape_release(writer);
    folder_remove(folder);
    assert_true(round > 10);
}

TEST(a_compaction_never_replaces_a_file_that_took_the_place_of_its_tape)
{
    struct error error;
    for (int is_deleted = 0; is_deleted <= 1; is_deleted++) {
        AUTO_FREE char *folder = folder_create_temporary(&error);
        AUTO_FREE char *path = string_format("%s/t.tape", folder);
        AUTO_FREE char *moved = string_format("%s/moved.tape", folder);
        AUTO_FREE char *successor = string_format("%s.folding", path);
        struct tape_writer *writer = begin(path);
        assert_true(commit_event(writer, 0));
        struct compaction *compaction = compaction_new(writer, SECOND, UINT64_MAX, &error);
        assert_int_equal(is_deleted ? unlink(path) : rename(path, moved), 0);
        tape_release(begin(path));
        assert_true(commit_event(writer, 1));
        assert_int_equal(compaction_step(compaction, NEVER, &error), TAPE_END);
        compaction_free(compaction);
        assert_holds(path, 0);
        assert_int_not_equal(access(successor, F_OK), 0);
        assert_false(tape_close(writer, 0, &error));
        assert_holds(strrchr(error.message, ' ') + 1, 2);
        folder_remove(folder);
    }
}

TEST(a_compaction_removes_what_a_killed_one_left_and_no_other_file)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    AUTO_FREE char *notes = string_format("%s.folding", path);
    AUTO_FREE char *closed = string_format("%s.folding-2", path);
    AUTO_FREE char *leftover = string_format("%s.folding-3", path);
    assert_true(file_write(notes, TEXT("precious"), 0600, &error));
    assert_true(tape_close(begin(closed), 0, &error));
    tape_release(begin(leftover));
    struct tape_writer *writer = begin(path);
    assert_true(commit_event(writer, 0));
    struct compaction *compaction = compaction_new(writer, SECOND, UINT64_MAX, &error);
    assert_int_equal(compaction_step(compaction, NEVER, &error), TAPE_END);
    compaction_free(compaction);
    assert_int_equal(tape_extent(writer).starting_records, PREAMBLE + 1);
    tape_release(writer);
    AUTO_BUFFER kept = {0};
    assert_true(file_read(notes, &kept, &error));
    assert_string_equal(kept.data, "precious");
    assert_holds(closed, 0);
    assert_int_not_equal(access(leftover, F_OK), 0);
    folder_remove(folder);
}

/* A stopped process stands still at any point, also between two of its reads. */
static void (*interruption)(void);
static int reads_left = -1;
ssize_t our_pread(int descriptor, void *bytes, size_t size, off_t offset) STANDS_IN("pread64");

ssize_t our_pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    ssize_t result = syscall(SYS_pread64, descriptor, bytes, size, offset);
    if (reads_left >= 0 && reads_left-- == 0)
        interruption();
    return result;
}

static struct tape_writer *busy_writer;
static int busy_events;

/* Enough for the writer to use the pages of the reader's state again. */
static void write_on(void)
{
    for (int commits = 0; commits < 6; commits++)
        assert_true(commit_event(busy_writer, busy_events++));
}

TEST(a_reader_that_stands_still_anywhere_holds_nobody_up_and_reads_right)
{
    struct error error = {""};
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    interruption = write_on;
    int round = 0;
    for (bool was_interrupted = true; was_interrupted; round++) {
        busy_writer = begin(path);
        busy_events = 0;
        write_on();
        int before = busy_events;
        reads_left = round;
        struct tape_reader *reader = tape_open(path, &error);
        assert_true(reader && tape_check_pages(reader, &error));
        int found = count_events(reader, &error);
        was_interrupted = reads_left < 0;
        reads_left = -1;
        assert_string_equal(error.message, "");
        assert_true(found == before || found == busy_events);
        tape_release(busy_writer);
    }
    folder_remove(folder);
    assert_true(round > 20);
}

/* As a file that is mapped would fault here, none is. */
TEST(a_tape_that_is_emptied_under_a_reader_gives_an_error)
{
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    AUTO_FREE char *path = string_format("%s/t.tape", folder);
    tape_release(begin(path));
    struct tape_reader *reader = tape_open(path, &error);
    assert_int_equal(truncate(path, 0), 0);
    assert_int_equal(count_events(reader, &error), REFUSED);
    assert_non_null(strstr(error.message, "cut short"));
    folder_remove(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_disk_keeps_every_commit_and_the_tape_can_go_on),
        cmocka_unit_test(any_one_error_is_told_and_keeps_every_commit),
        cmocka_unit_test(any_one_error_leaves_no_tape_that_could_be_made_again),
        cmocka_unit_test(any_one_error_in_a_compaction_leaves_the_tape_as_it_was),
        cmocka_unit_test(a_reader_that_stands_still_anywhere_holds_nobody_up_and_reads_right),
        cmocka_unit_test(a_tape_that_is_emptied_under_a_reader_gives_an_error),
        cmocka_unit_test(a_compaction_never_replaces_a_file_that_took_the_place_of_its_tape),
        cmocka_unit_test(a_compaction_removes_what_a_killed_one_left_and_no_other_file),
        cmocka_unit_test(a_compaction_without_room_leaves_the_tape_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
