#include "fakeapi/validation/checks.h"

#include "fakeapi/validation/addresses.h"
#include "fakeapi/validation/amounts.h"
#include "fakeapi/validation/words.h"

#include <assert.h>
#include <ctype.h>

bool field_is_present(const struct field *field, tree *value)
{
    if (!value || field->shape == FIELD_POINTER)
        return value;
    switch (tree_kind(value)) {
    case TREE_ARRAY:
        return tree_length(value);
    case TREE_OBJECT:
        return field->shape == FIELD_VALUE || tree_member_count(value);
    default:
        return tree_as_bool(value);
    }
}

static const char *string_of(const struct checked *it)
{
    return tree_string(it->value, "");
}

/* Shows the zero of a field that is absent. */
static void refuse(struct validator *self, const struct checked *it, const char *why)
{
    if (it->value)
        field_invalid(self, it->name, it->value, why);
    else
        field_error(self, FIELD_INVALID, it->name, "%s: %s",
                    it->field->kind == VALUE_STRING ? "\"\"" : "0", why);
}

/* Such as "`name` is needed when `type` is Local", from the word "if=type:Local". */
static struct field_path explain(const struct checked *it, const char *predicate)
{
    struct text words = it->condition, test = text_cut(&words, '='), path = text_cut(&words, ':');
    if (!text_in_list(test, "if,unless") || text_is(path, it->name))
        return field_path_format("`%s` %s%s", it->name, predicate, test.size ? " here" : "");
    return field_path_format("`%s` %s %s `%.*s` is %.*s", it->name, predicate,
                             text_is(test, "if") ? "when" : "unless", TEXT_ARG(path),
                             TEXT_ARG(words.data ? words : TEXT("set")));
}

static void check_required(struct validator *self, struct checked *it)
{
    it->is_present &= !tree_is_string(it->value) || *string_of(it);
    if (!it->is_present)
        field_error(self, FIELD_REQUIRED, it->name, "%s",
                    it->condition.size ? explain(it, "is needed").text : "");
}

static void check_forbidden(struct validator *self, struct checked *it)
{
    if (it->is_present)
        field_error(self, FIELD_FORBIDDEN, it->name, "%s", explain(it, "may not be set").text);
}

static void check_invalid(struct validator *self, struct checked *it)
{
    if (it->is_present)
        field_error(self, FIELD_INVALID, it->name, "%s", explain(it, "may not be set").text);
}

/* What the stored object has in the field's place, which must not be within a list. */
static tree *former(const struct validator *self, const struct checked *it)
{
    return tree_member(tree_get(self->old, buffer_string(&self->path)), it->name);
}

static void check_immutable(struct validator *self, struct checked *it)
{
    if (self->old && !tree_same(it->value, former(self, it)))
        field_invalid(self, it->name, it->value, "field is immutable");
}

static void check_once(struct validator *self, struct checked *it)
{
    if (former(self, it))
        check_immutable(self, it);
}

static void check_rising(struct validator *self, struct checked *it)
{
    tree *before = former(self, it);
    if (before && (!it->value || tree_as_integer(it->value) < tree_as_integer(before)))
        refuse(self, it, "may not go down");
}

static void check_enum(struct validator *self, struct checked *it)
{
    struct text allowed = it->argument.size ? it->argument : it->field->values;
    if (allowed.size)
        validate_among(self, it->name, it->value, allowed);
}

static quantity amount_of(const struct checked *it)
{
    return it->field->kind == VALUE_QUANTITY ? tree_quantity(it->value)
                                             : tree_as_integer(it->value) * QUANTITY_ONE;
}

/* The bound is a number, or the name of a sibling. `side` is 1 for an upper one. */
static void check_bound(struct validator *self, struct checked *it, int side)
{
    int64_t bound;
    if (!text_to_integer(it->argument, &bound)) {
        const struct field *field = type_field(it->type, it->argument);
        tree *sibling = tree_member_at(it->parent, it->argument);
        if (!field || (!sibling && field->shape == FIELD_POINTER))
            return;
        bound = tree_as_integer(sibling);
    }
    if ((amount_of(it) - bound * QUANTITY_ONE) * side > 0)
        refuse(self, it,
               AT("must be %s than or equal to %.*s", side > 0 ? "less" : "greater",
                  TEXT_ARG(it->argument)));
}

static void check_min(struct validator *self, struct checked *it)
{
    check_bound(self, it, -1);
}

static void check_max(struct validator *self, struct checked *it)
{
    check_bound(self, it, 1);
}

static void check_positive(struct validator *self, struct checked *it)
{
    if (amount_of(it) <= 0)
        refuse(self, it, "must be greater than zero");
}

static size_t limit_of(const struct checked *it)
{
    int64_t limit = 0;
    text_to_integer(it->argument, &limit);
    return (size_t)limit;
}

static void check_long(struct validator *self, struct checked *it)
{
    if (tree_as_text(it->value).size > limit_of(it))
        field_error(self, FIELD_TOO_LONG, it->name, "may not be more than %zu bytes", limit_of(it));
}

static void check_dots(struct validator *self, struct checked *it)
{
    size_t dots = 0;
    for (const char *next = string_of(it); *next; next++)
        dots += *next == '.';
    if (dots < limit_of(it))
        refuse(self, it, AT("must be a domain of at least %zu parts", limit_of(it) + 1));
}

/* A number, or a name. */
static void check_port(struct validator *self, struct checked *it)
{
    const char *name = string_of(it);
    if (!tree_is_string(it->value)) {
        int64_t number = tree_as_integer(it->value);
        if (number < 1 || number > UINT16_MAX)
            refuse(self, it, "must be between 1 and 65535, inclusive");
    } else if (strlen(name) > 15 || problem_as_label(text_of(name)) || strstr(name, "--") ||
               !strpbrk(name, "abcdefghijklmnopqrstuvwxyz")) {
        refuse(self, it,
               "a port's name has at most 15 letters, digits and single inner '-', and at least "
               "one letter");
    }
}

static bool read_percentage(const char *string, int64_t *percent)
{
    struct text digits = text_of(string);
    return isdigit((unsigned char)*string) && text_ends(digits, "%") &&
           text_to_integer((struct text){digits.data, digits.size - 1}, percent);
}

/* A count, or a percentage. */
static void check_share(struct validator *self, struct checked *it)
{
    int64_t percent;
    if (!tree_is_string(it->value)) {
        if (tree_as_integer(it->value) < 0)
            refuse(self, it, "must be greater than or equal to 0");
    } else if (!read_percentage(string_of(it), &percent)) {
        refuse(self, it, "a percentage is digits followed by '%'");
    }
}

static void check_percent(struct validator *self, struct checked *it)
{
    int64_t percent;
    if (read_percentage(string_of(it), &percent) && percent > 100)
        refuse(self, it, "must not be greater than 100%");
}

/* Whether Go's parser of URLs takes it. */
static bool is_url(struct text url, struct text authority)
{
    for (size_t i = 0; i < url.size && url.data[i] != '?'; i++) {
        bool is_escape = i + 2 < url.size && isxdigit((unsigned char)url.data[i + 1]) &&
                         isxdigit((unsigned char)url.data[i + 2]);
        if (iscntrl((unsigned char)url.data[i]) || (url.data[i] == '%' && !is_escape))
            return false;
    }
    return !text_starts(url, ":") && !text_contains(authority, " ");
}

static void check_url(struct validator *self, struct checked *it)
{
    struct text whole = text_of(string_of(it)), fragment = whole, query = text_cut(&fragment, '#');
    struct text rest = text_cut(&query, '?');
    bool is_https = text_skip_caseless(&rest, "https://");
    struct text authority = is_https ? text_cut(&rest, '/') : NO_TEXT;
    if (!is_url(whole, authority))
        field_error(self, FIELD_REQUIRED, it->name, "must be a URL");
    else if (!authority.size || text_contains(authority, "@") || query.size || fragment.size)
        refuse(self, it, "must be https://HOST[/PATH], with no user, query or fragment");
}

static void check_element(struct validator *self, struct checked *it)
{
    if (!*string_of(it))
        field_required(self, it->name);
}

static void check_most(struct validator *self, struct checked *it)
{
    if (tree_length(it->value) > limit_of(it))
        field_error(self, FIELD_TOO_MANY, it->name, "%zu: may have at most %zu",
                    tree_length(it->value), limit_of(it));
}

/* No two elements have the same value under a key. Only "given" counts the empty ones. */
static void check_unique(struct validator *self, struct checked *it)
{
    if (tree_length(it->value) < 2)
        return;
    WORD_SET(seen);
    TREE_ELEMENTS (element, it->value) {
        tree *key = tree_member_at(element, it->argument);
        const char *word = tree_string(key, "");
        if ((*word || it->is_given) && word_set_repeats(&seen, word))
            field_error(self, FIELD_DUPLICATE,
                        AT("%s[%zu].%.*s", it->name, element_index, TEXT_ARG(it->argument)),
                        "\"%s\"", word);
    }
}

/* No two elements are the same, or the same under all the keys. */
static void check_distinct(struct validator *self, struct checked *it)
{
    WORD_SET(seen);
    TREE_ELEMENTS (element, it->value) {
        AUTO_BUFFER identity = {0};
        if (!it->argument.size)
            tree_print(&identity, element);
        TEXT_EACH (key, it->argument, ',') {
            buffer_separate(&identity, ", ");
            tree_print(&identity, tree_member_at(element, key));
        }
        if (word_set_repeats(&seen, identity.data))
            field_error(self, FIELD_DUPLICATE, AT("%s[%zu]", it->name, element_index), "%s",
                        identity.data);
    }
}

/* A word that admits no other beside it. In an enumeration, only the known ones count. */
static void check_alone(struct validator *self, struct checked *it)
{
    AUTO_FREE char *word = text_copy(it->argument);
    AUTO_FREE char *known = text_copy(it->field->values);
    size_t others = 0;
    TREE_ELEMENTS (element, it->value)
        others += !tree_is_among(element, "", word) && tree_is_among(element, "", known);
    bool has_company = *word == '*' ? tree_length(it->value) > 1 : others;
    if (has_company && tree_find(it->value, "", word))
        refuse(self, it, AT("'%s' may not stand beside others", word));
}

static void check_includes(struct validator *self, struct checked *it)
{
    AUTO_FREE char *words = text_copy(it->argument);
    TREE_ELEMENTS (element, it->value)
        if (tree_is_among(element, "", words))
            return;
    refuse(self, it, AT("must include one of %s", words));
}

/* At most one address or range of each family. */
static void check_families(struct validator *self, struct checked *it)
{
    if (tree_length(it->value) < 2)
        return;
    WORD_SET(seen);
    bool is_dual = true;
    TREE_ELEMENTS (element, it->value) {
        const char *word = tree_string(element, it->field->type ? "ip" : "");
        bool is_readable =
            !(it->field->type ? problem_as_address : problem_as_range)(text_of(word));
        if (!is_readable)
            field_error(self, FIELD_INTERNAL, it->name, "the family of \"%s\" is unknown", word);
        is_dual &= is_readable && !word_set_repeats(&seen, legacy_ip_family(word));
    }
    if (!is_dual)
        refuse(self, it, "may have at most one of each IP family");
}

static void check_one(struct validator *self, struct checked *it)
{
    if (tree_is_object(it->value) && tree_member_count(it->value) != 1)
        field_error(self, FIELD_INVALID, it->name, "\"\": must have exactly one source");
}

static void check_labels(struct validator *self, struct checked *it)
{
    validate_labels(self, it->name, it->value);
}

static void check_parameters(struct validator *self, struct checked *it)
{
    enum { MOST = 512, LARGEST = 256 * 1024 };
    size_t count = 0, size = 0;
    TREE_EACH (entry, it->value) {
        if (!*entry.member->key.data)
            field_error(self, FIELD_INVALID, it->name, "\"\": a key may not be empty");
        count++;
        size += strlen(entry.member->key.data) + strlen(tree_string(entry.member->value, ""));
    }
    if (count > MOST || size > LARGEST)
        field_error(self, FIELD_TOO_LONG, it->name, "may have at most %d keys and %d bytes", MOST,
                    LARGEST);
}

/* As a container's limits, under the field's own name or, with an empty argument, its parent's. */
static void check_overhead(struct validator *self, struct checked *it)
{
    size_t mark = validator_enter(self, it->argument.data ? "" : it->name);
    validate_requirements(self, it->value, NULL);
    validator_leave(self, mark);
}

static void check_node_amounts(struct validator *self, struct checked *it)
{
    TREE_EACH (entry, it->value)
        validate_amount(self, AT("%s.%s", it->name, entry.member->key.data), entry.member->key.data,
                        entry.member->value);
}

static void check_quota_amounts(struct validator *self, struct checked *it)
{
    TREE_EACH (entry, it->value) {
        struct field_path field = field_path_format("%s[%s]", it->name, entry.member->key.data);
        validate_word(self, field.text, entry.member->key.data, problem_as_quota_resource);
        validate_amount(self, field.text, entry.member->key.data, entry.member->value);
    }
}

enum reach {
    SINGLE, /* a value that is present or given; each element of a list or map */
    WHOLE,  /* a field that is present or given */
    ALWAYS,
};

struct check {
    const char *name;
    word_problem *problem;
    void (*run)(struct validator *self, struct checked *it);
    enum reach reach;
};

/* By name. */
static const struct check checks[] = {
    {"absolute", .problem = problem_as_absolute},
    {"account", .problem = problem_as_account},
    {"alone", .run = check_alone, .reach = WHOLE},
    {"anycase-key", .problem = problem_as_anycase_key},
    {"api-version", .problem = problem_as_api_version},
    {"cidr", .problem = problem_as_range},
    {"container-resource", .problem = problem_as_container_resource},
    {"descending", .problem = problem_as_descending},
    {"distinct", .run = check_distinct, .reach = WHOLE},
    {"domain", .problem = problem_as_domain},
    {"dots", .run = check_dots},
    {"driver", .problem = problem_as_driver},
    {"elements", .run = check_element},
    {"enum", .run = check_enum},
    {"families", .run = check_families, .reach = WHOLE},
    {"file", .problem = problem_as_file},
    {"finalizer", .problem = problem_as_finalizer},
    {"forbidden", .run = check_forbidden, .reach = WHOLE},
    {"grouped", .problem = problem_as_grouped},
    {"header", .problem = problem_as_header},
    {"host", .problem = problem_as_host},
    {"identifier", .problem = problem_as_identifier},
    {"immutable", .run = check_immutable, .reach = ALWAYS},
    {"in", .run = check_enum},
    {"includes", .run = check_includes, .reach = WHOLE},
    {"integer", .problem = problem_as_integer},
    {"invalid", .run = check_invalid, .reach = WHOLE},
    {"ip", .problem = problem_as_address},
    {"key", .problem = problem_as_key},
    {"label", .problem = problem_as_label},
    {"labels", .run = check_labels, .reach = WHOLE},
    {"lettered", .problem = problem_as_lettered},
    {"limit-type", .problem = problem_as_limit_type},
    {"local", .problem = problem_as_local},
    {"long", .run = check_long},
    {"max", .run = check_max},
    {"min", .run = check_min},
    {"most", .run = check_most, .reach = WHOLE},
    {"node-amounts", .run = check_node_amounts, .reach = WHOLE},
    {"nonempty", .problem = problem_as_nonempty},
    {"once", .run = check_once, .reach = WHOLE},
    {"one", .run = check_one, .reach = WHOLE},
    {"overhead", .run = check_overhead, .reach = WHOLE},
    {"parameters", .run = check_parameters, .reach = WHOLE},
    {"percent", .run = check_percent},
    {"plain-path", .problem = problem_as_plain_path},
    {"port", .run = check_port},
    {"positive", .run = check_positive},
    {"prefixed", .problem = problem_as_prefixed},
    {"quota-amounts", .run = check_quota_amounts, .reach = WHOLE},
    {"reason", .problem = problem_as_reason},
    {"relative", .problem = problem_as_relative},
    {"required", .run = check_required, .reach = ALWAYS},
    {"rising", .run = check_rising, .reach = ALWAYS},
    {"routable", .problem = problem_as_routable},
    {"schedule", .problem = problem_as_schedule},
    {"search", .problem = problem_as_search},
    {"segment", .problem = problem_as_segment},
    {"service-path", .problem = problem_as_service_path},
    {"share", .run = check_share},
    {"stem", .problem = problem_as_subdomain_stem},
    {"subdomain", .problem = problem_as_subdomain},
    {"sysctl", .problem = problem_as_sysctl},
    {"trimmed", .problem = problem_as_trimmed},
    {"unique", .run = check_unique, .reach = WHOLE},
    {"url", .run = check_url},
    {"value", .problem = problem_as_value},
    {"variable", .problem = problem_as_variable},
    {"wildcard", .problem = problem_as_wildcard},
    {"zone", .problem = problem_as_zone},
};

static int compare_check(const void *name, const void *check)
{
    return text_compare(*(const struct text *)name, text_of(((const struct check *)check)->name));
}

static void run_on(struct validator *self, const struct check *check, struct checked *it)
{
    if (check->problem)
        validate_word(self, it->name, string_of(it), check->problem);
    else
        check->run(self, it);
}

static void run_on_part(struct validator *self, const struct check *check, struct checked part,
                        const char *name, tree *value)
{
    part.name = name;
    part.value = value;
    run_on(self, check, &part);
}

const struct check *check_find(struct text name)
{
    const struct check *check =
        bsearch(&name, checks, COUNT(checks), sizeof *checks, compare_check);
    assert(check);
    return check;
}

bool check_minds_absence(const struct check *check)
{
    return check->reach == ALWAYS;
}

void check_run(struct validator *self, const struct check *check, struct checked *it)
{
    if (check->reach != ALWAYS && !it->is_present && !it->is_given)
        return;
    if (check->reach == SINGLE && it->field->shape == FIELD_LIST) {
        TREE_ELEMENTS (element, it->value)
            run_on_part(self, check, *it, AT("%s[%zu]", it->name, element_index), element);
    } else if (check->reach == SINGLE && it->field->shape == FIELD_MAP) {
        TREE_EACH (entry, it->value)
            run_on_part(self, check, *it, AT("%s[%s]", it->name, entry.member->key.data),
                        entry.member->value);
    } else {
        run_on(self, check, it);
    }
}
