#include "fakeapi/validation/network.h"

#include "fakeapi/validation/addresses.h"
#include "fakeapi/validation/words.h"

void check_port_names(struct validator *self, UNUSED const struct type *type, tree *holder)
{
    tree *ports = tree_get(holder, "ports");
    TREE_ELEMENTS (port, tree_length(ports) > 1 ? ports : NULL)
        if (!tree_get(port, "name"))
            field_required(self, AT("ports[%zu].name", port_index));
}

static void check_full_name(struct validator *self, const char *field, tree *address)
{
    struct text name = text_of(tree_string(address, ""));
    name.size -= text_ends(name, ".");
    bool is_good = !problem_as_subdomain(name) && text_contains(name, ".");
    TEXT_EACH (label, name, '.')
        is_good &= !problem_as_label(label);
    if (!*tree_string(address, ""))
        field_required(self, field);
    else if (!is_good)
        field_invalid(self, field, address, "must be a domain of at least 2 parts");
}

static void check_address(struct validator *self, const char *field, tree *address,
                          const char *family)
{
    enum { CANONICAL_SINCE = 33 };
    const char *word = tree_string(address, "");
    bool is_strict = string_equal(family, "IPv6") && validator_release(self) >= CANONICAL_SINCE;
    const char *why = (is_strict ? problem_as_canonical : problem_as_address)(text_of(word));
    if (why) {
        field_invalid(self, field, address, why);
        return;
    }
    if (!string_equal(legacy_ip_family(word), family))
        field_invalid(self, "", address, AT("must be an %s address", family));
    validate_word(self, field, word, problem_as_routable);
}

void check_slice(struct validator *self, UNUSED const struct type *type, tree *slice)
{
    if (self->old && tree_same_at(slice, self->old, "endpoints"))
        return;
    TREE_ELEMENTS (endpoint, tree_get(slice, "endpoints")) {
        size_t mark = validator_enter(self, AT("endpoints[%zu].addresses", endpoint_index));
        TREE_ELEMENTS (address, tree_get(endpoint, "addresses")) {
            struct field_path field = field_path_format("[%zu]", address_index);
            if (tree_is_among(slice, "addressType", "FQDN"))
                check_full_name(self, field.text, address);
            else if (tree_is_among(slice, "addressType", "IPv4,IPv6"))
                check_address(self, field.text, address, tree_string(slice, "addressType"));
        }
        validator_leave(self, mark);
    }
}

void check_block(struct validator *self, UNUSED const struct type *type, tree *block)
{
    struct legacy_ip whole, hole;
    if (!legacy_ip_parse_range(text_of(tree_string(block, "cidr")), &whole))
        return;
    TREE_ELEMENTS (each, tree_get(block, "except"))
        if (!legacy_ip_parse_range(text_of(tree_string(each, "")), &hole) ||
            !legacy_ip_is_within(&hole, &whole))
            field_invalid(self, AT("except[%zu]", each_index), each,
                          "must be a smaller range within `cidr`");
}

void check_port_range(struct validator *self, UNUSED const struct type *type, tree *range)
{
    enum { RANGES_SINCE = 22 };
    tree *first = tree_get(range, "port"), *last = tree_get(range, "endPort");
    if (!last || validator_release(self) < RANGES_SINCE)
        return;
    int64_t end = tree_as_integer(last);
    if (tree_kind(first) != TREE_INTEGER)
        field_invalid(self, "endPort", last, "needs a number in `port`");
    else if (end < MAX(tree_as_integer(first), 1) || end > UINT16_MAX)
        field_invalid(self, "endPort", last, "must be between `port` and 65535");
}
