#include "fakeapi/validation/placement.h"

enum { AFFINITY_KEYS_SINCE = 31, SPREAD_KEYS_SINCE = 27, SPREAD_KEYS_MERGED_SINCE = 34 };

/* Adds "KEY" for a selector's first mention of a key, and "KEY again" for an expression that
 * follows one. */
static void gather_keys(tree *given, struct map *keys)
{
    TREE_EACH (entry, tree_get(given, "matchLabels"))
        word_set_repeats(keys, entry.member->key.data);
    TREE_ELEMENTS (expression, tree_get(given, "matchExpressions"))
        if (word_set_repeats(keys, tree_string(expression, "key")))
            word_set_repeats(keys, AT("%s again", tree_string(expression, "key")));
}

/* A pod's own labels have been merged into the selector by now, so one mention is no clash. */
void check_label_keys(struct validator *self, UNUSED const struct type *type, tree *term)
{
    tree *keys = tree_get(term, "matchLabelKeys");
    if (!keys || validator_release(self) < AFFINITY_KEYS_SINCE)
        return;
    WORD_SET(selected);
    WORD_SET(opposed);
    gather_keys(tree_get(term, "labelSelector"), &selected);
    TREE_ELEMENTS (key, tree_get(term, "mismatchLabelKeys"))
        word_set_repeats(&opposed, tree_string(key, ""));
    TREE_ELEMENTS (key, keys)
        if (map_get(&opposed, text_of(tree_string(key, ""))))
            field_invalid(self, AT("matchLabelKeys[%zu]", key_index), key,
                          "is also in `mismatchLabelKeys`");
    for (size_t i = tree_length(keys); i--;) {
        tree *key = tree_element(keys, i);
        if (map_remove(&selected, text_of(AT("%s again", tree_string(key, "")))))
            field_invalid(self, AT("[%zu]", i), key, "is also in `labelSelector`");
    }
}

void check_spread(struct validator *self, const struct type *type, tree *constraint)
{
    if (validator_release(self) >= SPREAD_KEYS_MERGED_SINCE) {
        check_label_keys(self, type, constraint);
    } else if (validator_release(self) >= SPREAD_KEYS_SINCE) {
        WORD_SET(selected);
        gather_keys(tree_get(constraint, "labelSelector"), &selected);
        TREE_ELEMENTS (key, tree_get(constraint, "matchLabelKeys"))
            if (map_get(&selected, text_of(tree_string(key, ""))))
                field_invalid(self, AT("matchLabelKeys[%zu]", key_index), key,
                              "is also in `labelSelector`");
    }
}

void validate_spread_pairs(struct validator *self, tree *spec)
{
    WORD_SET(later);
    tree *constraints = tree_get(spec, "topologySpreadConstraints");
    for (size_t i = tree_length(constraints); i--;) {
        tree *each = tree_element(constraints, i);
        struct field_path pair = field_path_format("{%s, %s}", tree_string(each, "topologyKey"),
                                                   tree_string(each, "whenUnsatisfiable"));
        if (word_set_repeats(&later, pair.text))
            field_error(self, FIELD_DUPLICATE,
                        AT("topologySpreadConstraints[%zu].{topologyKey, whenUnsatisfiable}", i),
                        "\"%s\"", pair.text);
    }
}
