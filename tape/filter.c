#include "tape/filter.h"

#include "common/kube/names.h"
#include "common/kube/selector.h"

bool filter_check(const struct object_filter *filter, struct error *error)
{
    AUTO_BUFFER seen = {0};
    TEXT_EACH (name, text_of(filter->namespaces), ',') {
        if (!name_is_dns_label(name))
            return fail(error, "--namespace: \"%.*s\" cannot be the name of one", TEXT_ARG(name));
        if (text_in_list(name, buffer_string(&seen)))
            return fail(error, "--namespace: \"%.*s\" is there twice", TEXT_ARG(name));
        buffer_printf(&seen, "%.*s,", TEXT_ARG(name));
    }
    SCOPED(selector_free) selector parsed = {0};
    return selector_parse_labels(text_of(filter->labels), &parsed, error) ||
           fail_within(error, "--selector");
}

bool filter_check_resources(const struct object_filter *filter, const struct discovered *resources,
                            size_t count, struct error *error)
{
    const char *const lists[] = {filter->resources, filter->excluded};
    ARRAY_EACH (list, lists) {
        TEXT_EACH (word, text_of(*list), ',') {
            AUTO_BUFFER known = {0};
            bool exists = false;
            for (size_t i = 0; i < count; i++) {
                exists |= discovered_is_among(resources[i], word);
                buffer_printf(&known, "%.*s,",
                              TEXT_ARG(json_get_word(text_of(resources[i].entry), "name")));
            }
            if (!exists)
                return fail_unknown(error, "resource", text_trim(word), buffer_string(&known));
        }
    }
    return true;
}

bool filter_wants(const struct object_filter *filter, struct discovered resource)
{
    return (!filter->resources || discovered_is_among(resource, text_of(filter->resources))) &&
           !(filter->excluded && discovered_is_among(resource, text_of(filter->excluded)));
}

const char *filter_labels_for(const struct object_filter *filter, struct discovered resource)
{
    AUTO_FREE char *name = discovered_name(resource);
    return text_in_list(text_of(name), "namespaces,customresourcedefinitions.apiextensions.k8s.io")
               ? NULL
               : filter->labels;
}

void filter_describe(const struct object_filter *filter, struct buffer *out)
{
    const char *const parts[][2] = {{"resources", filter->resources},
                                    {"exclude", filter->excluded},
                                    {"namespace", filter->namespaces},
                                    {"selector", filter->labels}};
    ARRAY_EACH (part, parts) {
        if ((*part)[1]) {
            buffer_separate(out, " ");
            buffer_printf(out, "--%s %s", (*part)[0], (*part)[1]);
        }
    }
}
