#include "fakeapi/managedfields/parts.h"

int part_compare(const struct value_part *a, const struct value_part *b)
{
    return a->is_member == b->is_member ? text_compare(a->name, b->name) : a->is_member ? -1 : 1;
}

static int compare_places(const void *left, const void *right)
{
    const struct value_part *a = *(struct value_part *const *)left,
                            *b = *(struct value_part *const *)right;
    int order = part_compare(a, b);
    return order ? order : (a > b) - (a < b);
}

static void read_elements(struct parts *parts, tree *list)
{
    AUTO_KEYS keys = shape_keys(parts->shape);
    TREE_ELEMENTS (element, list) {
        size_t start = parts->steps.size;
        bool has_key = shape_write_step(parts->shape, &keys, element, &parts->steps);
        parts->items[element_index] = (struct value_part){
            .name.size = parts->steps.size - start, .value = element, .lacks_key = !has_key};
    }
    /* Only now has the buffer stopped moving. */
    const char *step = parts->steps.data;
    for (size_t i = 0; i < parts->count; i++) {
        parts->items[i].name.data = step;
        step += parts->items[i].name.size;
    }
}

struct parts parts_of(struct shape shape, tree *value)
{
    struct parts parts = {.shape = shape};
    if (shape_layout(shape, value) == LAYOUT_WHOLE || tree_is_empty(value))
        return parts;
    parts.count = tree_member_count(value) + tree_length(value);
    parts.items = memory_resize(NULL, parts.count, sizeof *parts.items + sizeof(void *));
    parts.sorted = (struct value_part **)(parts.items + parts.count);
    struct value_part *next = parts.items;
    TREE_EACH (each, value)
        *next++ = (struct value_part){each.member->key, each.member->value, .is_member = true};
    if (tree_is_array(value))
        read_elements(&parts, value);
    for (size_t i = 0; i < parts.count; i++)
        parts.sorted[i] = &parts.items[i];
    sort_short(parts.sorted, parts.count, sizeof(void *), compare_places);
    for (size_t i = 1; tree_is_array(value) && i < parts.count; i++)
        parts.sorted[i]->is_repeated = !part_compare(parts.sorted[i - 1], parts.sorted[i]);
    return parts;
}

void parts_free(struct parts *parts)
{
    if (!parts->items)
        return;
    free(parts->items);
    buffer_free(&parts->steps);
}

const struct value_part *parts_find(const struct parts *parts, const struct value_part *part)
{
    size_t low = 0, high = parts->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (part_compare(parts->sorted[middle], part) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < parts->count && !part_compare(parts->sorted[low], part) ? parts->sorted[low]
                                                                         : NULL;
}

struct shape part_shape(const struct parts *parts, const struct value_part *part)
{
    return part->is_member ? shape_member(parts->shape, part->name) : shape_element(parts->shape);
}
