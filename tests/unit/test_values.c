#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/random.h"
#include "common/kube/quantity.h"
#include "tests/unit/unit.h"

TEST(quantities_take_their_canonical_form)
{
    static const char *const pairs[][2] = {
        {"0.9", "900m"},
        {"1000m", "1"},
        {"1.5Gi", "1536Mi"},
        {"1024Mi", "1Gi"},
        {"0.5Ki", "512"},
        {"12e6", "12e6"},
        {"1e2", "100"},
        {"100000k", "100M"},
        {"-0.0", "0"},
        {"0.0000000001", "1n"},
        {"+.5", "500m"},
        {"1E", "1E"},
        {"1e999999999", "9223372036854775807"},
        {"1.1Ki", "1126400m"},
    };
    ARRAY_EACH (pair, pairs) {
        quantity value;
        enum quantity_style style;
        assert_true(quantity_parse(text_of((*pair)[0]), &value, &style));
        assert_string_equal(quantity_format(value, style).text, (*pair)[1]);
    }
    quantity ignored;
    TEXT_EACH (bad, TEXT("m,1K,1 m,1.2.3,1e,--1,1mi"), ',')
        assert_false(quantity_parse(bad, &ignored, NULL));
}

TEST(durations_and_timestamps)
{
    struct error error;
    nanoseconds duration;
    assert_true(duration_parse(TEXT("1h0.5m250ms"), &duration, &error));
    assert_int_equal(duration, 60 * MINUTE + 30 * SECOND + 250 * MILLISECOND);
    TEXT_EACH (bad, TEXT("1,s,-1s,1d,99999999h,1s "), ',')
        assert_false(duration_parse(bad, &duration, &error));
    struct timestamp timestamp;
    assert_true(timestamp_parse(TEXT("2024-03-01T01:30:00.25+02:00"), &timestamp));
    assert_string_equal(timestamp_format(timestamp, 6).text, "2024-02-29T23:30:00.250000Z");
    TEXT_EACH (
        bad,
        TEXT("2023-02-29T00:00:00Z,2024-01-01T24:00:00Z,2024-01-01T00:00:00,2024-1-1T00:00:00Z"),
        ',')
        assert_false(timestamp_parse(bad, &timestamp));
}

struct probe {
    struct timer timer;
    nanoseconds *last;
    int fired;
};

static void note_firing(void *context)
{
    struct probe *probe = context;
    assert_true(probe->timer.due >= *probe->last);
    *probe->last = probe->timer.due;
    probe->fired++;
}

TEST(timers_fire_once_and_in_order)
{
    SCOPED(clock_free) struct clock clock = {0};
    struct probe probes[500];
    nanoseconds last = 0;
    uint64_t random = 1;
    ARRAY_EACH (probe, probes)
        *probe = (struct probe){{.fire = note_firing, .context = probe}, &last, 0};
    for (int round = 0; round < 3; round++)
        ARRAY_EACH (probe, probes)
            timer_at(&clock, &probe->timer, (nanoseconds)(random_next(&random) % 1000));
    for (size_t i = 0; i < COUNT(probes); i += 3)
        timer_stop(&clock, &probes[i].timer);
    for (nanoseconds now = 0; clock_next(&clock) != NEVER; now += 7)
        clock_advance(&clock, now);
    for (size_t i = 0; i < COUNT(probes); i++)
        assert_int_equal(probes[i].fired, i % 3 != 0);
}

TEST(a_map_keeps_its_keys_in_order_at_any_size)
{
    enum { KEYS = 3000 };
    bool is_in[KEYS] = {0};
    struct map map = {0};
    uint64_t random = 1;
    /* It fills, empties and fills again. */
    for (int round = 0; round < 90000; round++) {
        size_t number = round / 30000 == 1 ? (size_t)round % KEYS : random_next(&random) % KEYS;
        AUTO_FREE char *key = string_format("default/web-%04zu", number);
        void *held = is_in[number] ? &is_in[number] : NULL;
        assert_ptr_equal(map_get(&map, text_of(key)), held);
        is_in[number] = round / 30000 != 1 && random_next(&random) % 4;
        assert_ptr_equal(is_in[number] ? map_put(&map, text_of(key), &is_in[number])
                                       : map_remove(&map, text_of(key)),
                         held);
    }
    struct map_entry *entry = map_seek(&map, NO_TEXT);
    ARRAY_EACH (flag, is_in) {
        if (*flag) {
            assert_ptr_equal(entry->value, flag);
            entry = map_next(entry);
        }
    }
    assert_null(entry);
    map_clear(&map, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_keeps_its_keys_in_order_at_any_size),
        cmocka_unit_test(quantities_take_their_canonical_form),
        cmocka_unit_test(durations_and_timestamps),
        cmocka_unit_test(timers_fire_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
