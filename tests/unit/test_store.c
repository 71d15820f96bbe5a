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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kept_revision_can_be_read_and_followed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
