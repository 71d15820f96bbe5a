#include "fakeapi/codec/normalise.h"

#include "fakeapi/codec/defaults.h"
#include "fakeapi/codec/place.h"
#include "fakeapi/codec/scalars.h"

struct normaliser {
    struct normalise_options options;
    struct error *error;
};

/* A value, and where the walk has found it. */
struct visit {
    tree *value;
    const struct place *place;
    bool is_parent_in_form; /* it was normal before its latest changes */
};

/* The order of an object's members. */
enum { RANK_KIND, RANK_VERSION, RANK_FIRST_FIELD, RANK_UNKNOWN = RANK_FIRST_FIELD + MOST_MEMBERS };

/* A form is the address of a type, or of the field of a list or map, or of one of these. Its two
 * lowest bits are the options that let more through. */
static const uint64_t untyped_shape, custom_shape;

static uintptr_t form_of(const struct normaliser *self, const void *shape)
{
    return (uintptr_t)shape | self->options.keeps_unknown | self->options.omits_defaults << 1;
}

static bool is_in_form(const struct normaliser *self, struct visit visit, const void *shape)
{
    uintptr_t form = visit.value->form;
    return form == FORM_OF_PARENT ? visit.is_parent_in_form
                                  : form == (uintptr_t)shape || form == form_of(self, shape);
}

static bool mismatch(struct normaliser *self, struct visit visit, const char *wanted)
{
    AUTO_FREE char *path = place_path(visit.place);
    /* The value itself is left out: it may be a secret. */
    return fail(self->error, "cannot unmarshal %s into field %s: it must be %s",
                tree_kind_name(tree_kind(visit.value)), path, wanted);
}

static void fit_untyped(tree *value, bool is_parent_in_form)
{
    if (!tree_is_object(value) && !tree_is_array(value))
        return;
    bool was_in_form = value->form == FORM_OF_PARENT ? is_parent_in_form
                                                     : value->form == (uintptr_t)&untyped_shape;
    if (was_in_form && !tree_is_changed(value))
        return;
    TREE_EACH (each, value) {
        each.member->rank = RANK_UNKNOWN;
        fit_untyped(each.member->value, was_in_form);
    }
    TREE_ELEMENTS (element, value)
        fit_untyped(element, was_in_form);
    tree_sort(value);
    normalise_vouch_untyped(value);
}

void normalise_untyped(tree *value)
{
    fit_untyped(value, false);
}

void normalise_vouch_untyped(tree *value)
{
    tree_set_form(value, (uintptr_t)&untyped_shape);
}

static bool fit_shaped(struct normaliser *self, const struct field *field, struct visit visit,
                       tree **replacement);

static bool is_zero(const struct field *field, tree *value)
{
    if (!value || field->shape == FIELD_POINTER)
        return !value;
    if (field->shape == FIELD_VALUE)
        return !field->type && scalar_is_zero(field->kind, value);
    return tree_kind(value) == (field->shape == FIELD_LIST ? TREE_ARRAY : TREE_OBJECT) &&
           tree_is_empty(value);
}

/* `visit` is of the object, and `value` is what it has for the field, or is to have. */
static bool fit_field(struct normaliser *self, const struct field *field, uint32_t rank,
                      struct visit visit, tree *value, bool is_there)
{
    AUTO_TREE *replacement = NULL;
    bool is_empty = is_zero(field, value);
    if (!is_empty || (field->shape == FIELD_VALUE && !field_is_omitted(field))) {
        struct place place = {visit.place, field->name, 0};
        if (!fit_shaped(self, field, (struct visit){value, &place, visit.is_parent_in_form},
                        &replacement))
            return false;
        is_empty = replacement && is_zero(field, replacement);
        if (is_there && !replacement)
            return true;
    }
    /* Storage keeps no difference between an empty list and none. */
    tree *kept = is_empty && field->shape != FIELD_VALUE ? NULL : replacement ? replacement : value;
    if (is_empty && field_is_omitted(field))
        tree_remove_at(visit.value, field->name);
    else
        tree_put_at(visit.value, field->name, tree_retain(kept))->rank = rank;
    return true;
}

static void set_string(tree *object, const char *key, const char *string, uint32_t rank)
{
    struct tree_member *member = tree_lookup(object, text_of(key));
    if (!member || !tree_is_string(member->value) || !text_is(tree_as_text(member->value), string))
        member = tree_put_at(object, text_of(key), tree_new_string(string));
    member->rank = rank;
}

static void fit_unknown(struct normaliser *self, struct visit visit, bool keeps)
{
    TREE_EACH (each, visit.value) {
        if (each.member->rank != RANK_UNKNOWN)
            continue;
        if (keeps) {
            fit_untyped(each.member->value, visit.is_parent_in_form);
            continue;
        }
        if (self->options.unknown)
            VECTOR_PUSH(self->options.unknown,
                        place_path(&(struct place){visit.place, each.member->key, 0}));
        tree_remove_at(visit.value, each.member->key);
    }
}

static bool take_position(uint64_t *positions, int *position)
{
    if (!*positions)
        return false;
    *position = __builtin_ctzll(*positions);
    *positions &= *positions - 1;
    return true;
}

/* Ranks every member, and fits those that the type has. `visit.is_parent_in_form` is what holds for
 * the members. */
static bool fit_fields(struct normaliser *self, const struct type *type, struct visit visit)
{
    tree *values[MOST_MEMBERS];
    uint64_t given = 0, defaulted = 0;
    int i;
    TREE_EACH (each, visit.value) {
        i = type_position(type, each.member->key);
        each.member->rank = i < 0 ? RANK_UNKNOWN : RANK_FIRST_FIELD + i;
        if (i >= 0) {
            values[i] = each.member->value;
            given |= (uint64_t)1 << i;
        }
    }
    for (uint64_t rest = type->always_there; take_position(&rest, &i);) {
        const struct field *field = type->members.items[i];
        if (!(given >> i & 1))
            values[i] = NULL;
        if (field->fallback.size && !self->options.omits_defaults && is_zero(field, values[i])) {
            values[i] = default_of(field, visit.value, self->options.keeps_unknown ? NULL : type);
            defaulted |= (uint64_t)1 << i;
        }
    }
    bool ok = true;
    for (uint64_t rest = given | type->always_there; take_position(&rest, &i);) {
        ok = ok && fit_field(self, type->members.items[i], RANK_FIRST_FIELD + i, visit, values[i],
                             (given & ~defaulted) >> i & 1);
        if (defaulted >> i & 1)
            tree_release(values[i]);
    }
    return ok;
}

static bool fit_message(struct normaliser *self, const struct type *type, struct visit visit,
                        tree **replacement)
{
    enum tree_kind given = tree_kind(visit.value);
    if (type->is_union)
        VECTOR_EACH (field, &type->fields)
            if (given == (field->shape == FIELD_LIST ? TREE_ARRAY
                          : field->type              ? TREE_OBJECT
                                                     : TREE_BOOL))
                return fit_shaped(self, field, visit, replacement);
    if (given != TREE_OBJECT)
        return mismatch(self, visit, scalar_wanted(VALUE_MESSAGE));
    visit.is_parent_in_form = is_in_form(self, visit, type);
    if (visit.is_parent_in_form && !tree_is_changed(visit.value))
        return true;
    tree_set_form(visit.value, FORM_NONE);
    if (!fit_fields(self, type, visit))
        return false;
    if (type->is_object && string_equal(type->name, "core/v1.PersistentVolumeClaim")) {
        /* A StatefulSet's template. */
        set_string(visit.value, "kind", "PersistentVolumeClaim", RANK_KIND);
        set_string(visit.value, "apiVersion", "v1", RANK_VERSION);
    } else if (type->is_object) {
        /* The tables leave these out, and a template that spells them is not at fault. */
        tree_remove(visit.value, "kind");
        tree_remove(visit.value, "apiVersion");
    }
    fit_unknown(self, visit, self->options.keeps_unknown);
    tree_sort(visit.value);
    tree_set_form(visit.value, form_of(self, type));
    return true;
}

/* Sets `*replacement` to a new tree if the value cannot be fitted in place. */
static bool fit_single(struct normaliser *self, const struct field *field, struct visit visit,
                       tree **replacement)
{
    if (!visit.value) {
        *replacement = field->type ? tree_new_object() : scalar_zero(field->kind);
        visit.value = *replacement;
        return !field->type || fit_message(self, field->type, visit, replacement);
    }
    if (field->type)
        return fit_message(self, field->type, visit, replacement);
    if (field->kind == VALUE_RAW || field->kind == VALUE_FIELD_SET)
        fit_untyped(visit.value, visit.is_parent_in_form);
    return scalar_read(field, visit.value, replacement) ||
           mismatch(self, visit, scalar_wanted(field->kind));
}

static bool fit_elements(struct normaliser *self, const struct field *field, struct visit visit)
{
    TREE_ELEMENTS (element, visit.value) {
        AUTO_TREE *replacement = NULL;
        struct place place = {visit.place, .index = element_index};
        if (!fit_single(self, field, (struct visit){element, &place, visit.is_parent_in_form},
                        &replacement))
            return false;
        if (replacement)
            tree_put_element(visit.value, element_index, tree_retain(replacement));
    }
    return true;
}

static bool fit_entries(struct normaliser *self, const struct field *field, struct visit visit)
{
    TREE_EACH (each, visit.value)
        each.member->rank = RANK_UNKNOWN;
    tree_sort(visit.value);
    TREE_EACH (each, visit.value) {
        AUTO_TREE *replacement = NULL;
        struct place place = {visit.place, each.member->key, 0};
        if (!fit_single(self, field,
                        (struct visit){each.member->value, &place, visit.is_parent_in_form},
                        &replacement))
            return false;
        if (replacement)
            tree_put_at(visit.value, each.member->key, tree_retain(replacement));
    }
    return true;
}

static bool fit_shaped(struct normaliser *self, const struct field *field, struct visit visit,
                       tree **replacement)
{
    bool is_list = field->shape == FIELD_LIST;
    if (!is_list && field->shape != FIELD_MAP)
        return fit_single(self, field, visit, replacement);
    if (tree_kind(visit.value) != (is_list ? TREE_ARRAY : TREE_OBJECT))
        return mismatch(self, visit, is_list ? "a list" : "an object");
    visit.is_parent_in_form = is_in_form(self, visit, field);
    if (visit.is_parent_in_form && !tree_is_changed(visit.value))
        return true;
    tree_set_form(visit.value, FORM_NONE);
    if (!(is_list ? fit_elements : fit_entries)(self, field, visit))
        return false;
    tree_set_form(visit.value, form_of(self, field));
    return true;
}

static const void *shape_of(const struct resource *resource)
{
    return resource->type ? (const void *)resource->type : &custom_shape;
}

void normalise_vouch(const struct resource *resource, tree *object)
{
    tree_set_form(object, (uintptr_t)shape_of(resource));
}

static bool fit_custom_metadata(struct normaliser *self, const struct schema *schema,
                                struct visit visit)
{
    const struct field field = {.name = TEXT("metadata"),
                                .kind = VALUE_MESSAGE,
                                .type = schema_type(schema, "meta/v1.ObjectMeta")};
    TREE_EACH (each, visit.value)
        each.member->rank = RANK_UNKNOWN;
    return fit_field(self, &field, RANK_FIRST_FIELD, visit, tree_member(visit.value, "metadata"),
                     false);
}

bool normalise_tree(const struct schema *schema, const struct resource *resource, tree *object,
                    struct normalise_options options, struct error *error)
{
    struct normaliser self = {options, error};
    if (!tree_is_object(object))
        return fail(error, "cannot unmarshal %s into an object", tree_kind_name(tree_kind(object)));
    struct visit visit = {.value = object};
    visit.is_parent_in_form = is_in_form(&self, visit, shape_of(resource));
    tree_set_form(object, FORM_NONE);
    if (!(resource->type ? fit_fields(&self, resource->type, visit)
                         : fit_custom_metadata(&self, schema, visit)))
        return false;
    set_string(object, "kind", resource->kind, RANK_KIND);
    set_string(object, "apiVersion", resource->kind_api_version, RANK_VERSION);
    fit_unknown(&self, visit, options.keeps_unknown || !resource->type);
    tree_sort(object);
    tree_set_form(object, form_of(&self, shape_of(resource)));
    return true;
}

bool normalise_print(const struct schema *schema, const struct resource *resource, tree *object,
                     struct normalise_options options, struct buffer *out, struct error *error)
{
    AUTO_TREE *copy = tree_copy(object);
    if (!normalise_tree(schema, resource, copy, options, error))
        return false;
    tree_print(out, copy);
    return true;
}

bool normalise_object(const struct schema *schema, const struct resource *resource,
                      struct text object, struct normalise_options options, struct buffer *out,
                      struct error *error)
{
    AUTO_TREE *parsed = tree_parse_compact(object);
    return normalise_print(schema, resource, parsed, options, out, error);
}
