#include "common/base/random.h"
#include "common/json/write.h"
#include "fakeapi/store/state.h"
#include "fakeapi/store/store.h"
#include "tests/unit/unit.h"

enum { NAMES = 8, CHANGES = 2000, HISTORY = 50 };

static int64_t revision_at(const struct collection *collection, const char *name, int64_t revision)
{
    const struct map_entry *entry = map_seek(&collection->entries, text_of(name));
    const struct object *object =
        entry && text_is(entry->key, name) ? store_entry_at(entry, revision) : NULL;
    return object ? object->revision : 0;
}

/* The model keeps every state there has been: which revision each name held. */
TEST(every_kept_revision_can_be_read_and_followed)
{
    static int64_t model[CHANGES + 2][NAMES];
    struct clock clock = {0};
    struct store store;
    store_init(&store, &clock, HISTORY);
    struct collection *things = store_collection(&store, "things");
    uint64_t random = 1;
    for (int64_t now = 2; now < CHANGES + 2; now++) {
        size_t index = random_next(&random) % NAMES;
        char name[] = {(char)('a' + index), '\0'};
        AUTO_BUFFER json = {0};
        json_write(&json, "{'kind':'Thing','apiVersion':'v1','metadata':{'name':%s}}", name);
        memcpy(model[now], model[now - 1], sizeof model[now]);
        bool removes = store_get(things, name) && random_next(&random) % 2;
        if (removes)
            store_remove(&store, store_get(things, name), NO_TEXT, AUTHOR_CLIENT);
        else
            store_put(&store, things, buffer_text(&json), false, AUTHOR_CLIENT);
        model[now][index] = removes ? 0 : now;

        assert_int_equal(things->compacted, now > HISTORY + 1 ? now - HISTORY : 0);
        for (int64_t past = MAX(things->compacted, 1); past <= now; past++) {
            assert_int_equal(revision_at(things, name, past), model[past][index]);
            const struct change *next = store_change_after(things, past);
            assert_int_equal(next ? next->object->revision : now + 1, past + 1);
        }
    }
    store_free(&store);
}

/* The map grows through several sizes of its index, and empties again. */
TEST(a_large_map_finds_what_it_holds_and_nothing_else)
{
    enum { KEYS = 6000, ROUNDS = 40000 };
    static uint32_t keys[KEYS];
    static void *model[KEYS];
    for (uint32_t i = 0; i < KEYS; i++)
        keys[i] = i;
    struct map map = {0};
    uint64_t random = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct key_batch batch = {.count = KEY_BATCH};
        size_t chosen[KEY_BATCH];
        for (size_t i = 0; i < KEY_BATCH; i++) {
            chosen[i] = random_next(&random) % KEYS;
            batch.keys[i] = (struct text){(const char *)&keys[chosen[i]], sizeof *keys};
        }
        void *found[KEY_BATCH];
        map_get_batch(&map, &batch, found);
        for (size_t i = 0; i < KEY_BATCH; i++)
            assert_ptr_equal(found[i], model[chosen[i]]);
        void *value = random_next(&random) % ROUNDS < round ? NULL : &keys[chosen[0]];
        assert_ptr_equal(value ? map_put(&map, batch.keys[0], value)
                               : map_remove(&map, batch.keys[0]),
                         model[chosen[0]]);
        model[chosen[0]] = value;
    }
    for (size_t i = 0; i < KEYS; i++)
        assert_ptr_equal(map_remove(&map, (struct text){(const char *)&keys[i], sizeof *keys}),
                         model[i]);
    assert_int_equal(map.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kept_revision_can_be_read_and_followed),
        cmocka_unit_test(a_large_map_finds_what_it_holds_and_nothing_else)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
