#include "checks/pending.h"
#include "tests/unit/unit.h"

static nanoseconds poll_once(struct pending *pending, enum pending_state state, nanoseconds now)
{
    pending_begin(pending);
    nanoseconds since = pending_note(pending, TEXT("a"), state, NULL, now);
    pending_end(pending);
    return since;
}

TEST(a_deadline_runs_only_while_the_object_stays_due)
{
    SCOPED(pending_free) struct pending pending = {0};
    assert_int_equal(poll_once(&pending, PENDING_DUE, 1 * SECOND), 1 * SECOND);
    assert_int_equal(poll_once(&pending, PENDING_DUE, 2 * SECOND), 1 * SECOND);
    assert_int_equal(poll_once(&pending, PENDING_WITHHELD, 3 * SECOND), 3 * SECOND);
    assert_int_equal(pending.due, 0);
    assert_int_equal(poll_once(&pending, PENDING_DUE, 4 * SECOND), 4 * SECOND);
    pending_begin(&pending);
    pending_end(&pending);
    assert_int_equal(poll_once(&pending, PENDING_DUE, 6 * SECOND), 6 * SECOND);
}

TEST(each_pending_object_is_counted_once)
{
    SCOPED(pending_free) struct pending pending = {0};
    SCOPED(counts_free) struct counts counts = {0};
    pending_begin(&pending);
    pending_note(&pending, TEXT("done"), PENDING_DUE, NULL, 0);
    pending_note(&pending, TEXT("deleted"), PENDING_DUE, NULL, 0);
    pending_note(&pending, TEXT("open"), PENDING_DUE, NULL, 0);
    pending_note(&pending, TEXT("too big"), PENDING_RIGHTLY, NULL, 0);
    pending_note(&pending, TEXT("odd"), PENDING_UNKNOWN, "odd", 0);
    pending_end(&pending);
    pending_finish(&pending, TEXT("done"), &counts, SECOND);
    pending_cancel(&pending, TEXT("deleted"), &counts, "deleted", SECOND);
    pending_count(&pending, &counts, "open");
    assert_int_equal(counts.judged, 2);
    assert_int_equal(counts.passed_over.count, 3);
    MAP_EACH (entry, &counts.passed_over)
        assert_int_equal(*(int64_t *)entry->value, 1);
    assert_false(pending.has_let_work_pass);
}

TEST(work_that_waits_for_seconds_and_is_cancelled_has_been_let_pass)
{
    SCOPED(pending_free) struct pending pending = {0};
    SCOPED(counts_free) struct counts counts = {0};
    poll_once(&pending, PENDING_DUE, 0);
    pending_cancel(&pending, TEXT("a"), &counts, "deleted", 10 * SECOND);
    assert_true(pending.has_let_work_pass);
    assert_int_equal(counts.judged, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadline_runs_only_while_the_object_stays_due),
        cmocka_unit_test(each_pending_object_is_counted_once),
        cmocka_unit_test(work_that_waits_for_seconds_and_is_cancelled_has_been_let_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
