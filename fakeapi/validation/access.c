#include "fakeapi/validation/access.h"

void check_webhook_rule(struct validator *self, UNUSED const struct type *type, tree *rule)
{
    WORD_SET(seen);
    tree *resources = tree_get(rule, "resources");
    bool ends_with_name = false;
    TREE_ELEMENTS (each, resources) {
        struct text sub = text_of(tree_string(each, "")), resource = text_cut(&sub, '/');
        if (!sub.data) {
            ends_with_name = resource.size ? !text_is(resource, "*") : ends_with_name;
            continue;
        }
        if (map_get(&seen, text_of(AT("%.*s/*", TEXT_ARG(resource)))) ||
            map_get(&seen, text_of(AT("*/%.*s", TEXT_ARG(sub)))))
            field_invalid(self, AT("resources[%zu]", each_index), each,
                          "an earlier wildcard covers it");
        word_set_repeats(&seen, tree_string(each, ""));
    }
    /* The real server looks only at the last entry that has no subresource. */
    if (ends_with_name && tree_find(resources, "", "*"))
        field_invalid(self, "resources", resources, "'*' may not stand beside other resources");
}

void check_aggregation(struct validator *self, UNUSED const struct type *type, tree *rule)
{
    for (size_t i = 0; i < tree_length(tree_get(rule, "clusterRoleSelectors")); i++) {
        struct field_path field = field_path_format("clusterRoleSelectors[%zu]", i);
        if (validator_has_flaw(self, field.text))
            field_refuse(self, FIELD_INVALID, field.text, NULL, "invalid label selector");
    }
}
