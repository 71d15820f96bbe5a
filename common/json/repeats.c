#include "common/json/repeats.h"

#include "common/base/map.h"
#include "common/json/write.h"

static bool is_container(struct text value)
{
    return json_kind(value) == JSON_OBJECT || json_kind(value) == JSON_ARRAY;
}

static void list_under(struct text value, struct buffer *path, string_list *paths)
{
    size_t size = path->size, index = 0;
    struct map seen = {0};
    JSON_MEMBERS (member, value) {
        buffer_separate(path, ".");
        buffer_append(path, member.key);
        if (map_put(&seen, member.key, path))
            VECTOR_PUSH(paths, string_copy(path->data));
        if (is_container(member.value))
            list_under(member.value, path, paths);
        buffer_truncate(path, size);
    }
    map_clear(&seen, NULL);
    JSON_ELEMENTS (element, value) {
        if (is_container(element.value)) {
            buffer_printf(path, "[%zu]", index);
            list_under(element.value, path, paths);
            buffer_truncate(path, size);
        }
        index++;
    }
}

void json_list_repeats(struct text json, string_list *paths)
{
    AUTO_BUFFER path = {0};
    list_under(json, &path, paths);
}

static void write_members(struct buffer *out, struct text object)
{
    struct map last = {0}; /* where each key's last value starts */
    JSON_MEMBERS (member, object)
        map_put(&last, member.key, (void *)member.value.data);
    JSON_MEMBERS (member, object) {
        if (map_get(&last, member.key) == member.value.data) {
            json_key(out, member.key);
            json_drop_repeats(out, member.value);
        }
    }
    map_clear(&last, NULL);
}

void json_drop_repeats(struct buffer *out, struct text json)
{
    if (json_kind(json) == JSON_OBJECT) {
        buffer_put(out, '{');
        write_members(out, json);
        buffer_put(out, '}');
    } else if (json_kind(json) == JSON_ARRAY) {
        buffer_put(out, '[');
        JSON_ELEMENTS (element, json) {
            json_comma(out);
            json_drop_repeats(out, element.value);
        }
        buffer_put(out, ']');
    } else {
        buffer_append(out, json);
    }
}
