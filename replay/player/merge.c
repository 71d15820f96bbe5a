#include "replay/player/merge.h"

#include "common/json/write.h"

static void merge_conditions(struct text before, struct text after, struct text current,
                             struct buffer *out)
{
    buffer_put(out, '[');
    JSON_ELEMENTS (ours, current) {
        AUTO_FREE char *type = json_get_string(ours.value, "type");
        struct text theirs = json_find(after, "type", type);
        struct text kept =
            text_equal(json_find(before, "type", type), theirs) ? ours.value : theirs;
        if (kept.size) {
            json_comma(out);
            buffer_append(out, kept);
        }
    }
    JSON_ELEMENTS (theirs, after) {
        AUTO_FREE char *type = json_get_string(theirs.value, "type");
        if (!json_find(current, "type", type).size &&
            !text_equal(json_find(before, "type", type), theirs.value)) {
            json_comma(out);
            buffer_append(out, theirs.value);
        }
    }
    buffer_put(out, ']');
}

static void merge_member(struct text key, struct text before, struct text after,
                         struct text current, struct buffer *out)
{
    before = json_member(before, key);
    after = json_member(after, key);
    bool is_untouched = text_equal(before, after);
    bool is_ours_too = !text_equal(before, current);
    bool are_objects =
        json_kind(current) == JSON_OBJECT && (!after.size || json_kind(after) == JSON_OBJECT);
    bool are_conditions = text_is(key, "conditions") && json_kind(current) == JSON_ARRAY;
    bool goes_deeper = !is_untouched && is_ours_too && (are_objects || are_conditions);
    struct text kept = is_untouched ? current : after;
    if (!kept.size && !goes_deeper)
        return;
    json_key(out, key);
    if (goes_deeper)
        (are_objects ? merge_change : merge_conditions)(before, after, current, out);
    else
        buffer_append(out, kept);
}

void merge_change(struct text before, struct text after, struct text current, struct buffer *out)
{
    buffer_put(out, '{');
    JSON_MEMBERS (member, current)
        merge_member(member.key, before, after, member.value, out);
    JSON_MEMBERS (member, after)
        if (!json_member(current, member.key).size)
            merge_member(member.key, before, after, NO_TEXT, out);
    buffer_put(out, '}');
}
