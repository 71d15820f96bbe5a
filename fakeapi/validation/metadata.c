/* What is demanded of every object's metadata. */
#include "fakeapi/validation/words.h"

static void validate_stem(struct validator *self, tree *metadata, word_problem *problem)
{
    const char *stem = tree_string(metadata, "generateName"), *why = NULL;
    if (strpbrk(stem, "/%"))
        why = "may not contain '/' or '%'";
    else if (*stem && problem != problem_as_segment)
        why = problem_as_stem(text_of(stem), problem);
    if (why)
        field_invalid(self, "generateName", tree_get(metadata, "generateName"), why);
}

static void validate_name(struct validator *self, tree *metadata, word_problem *problem)
{
    const char *name = tree_string(metadata, "name");
    if (*name)
        validate_word(self, "name", name, problem);
    else
        field_error(self, FIELD_REQUIRED, "name", "name or generateName is required");
}

void validate_labels(struct validator *self, const char *field, tree *labels)
{
    if (!tree_is_object(labels))
        return;
    TREE_MEMBERS (key, value, labels) {
        validate_word(self, field, key, problem_as_key);
        validate_word(self, field, tree_string(value, ""), problem_as_value);
    }
}

void validate_annotations(struct validator *self, const char *field, tree *annotations)
{
    enum { LARGEST = 256 * 1024 };
    size_t size = 0;
    if (!tree_is_object(annotations))
        return;
    TREE_MEMBERS (key, value, annotations) {
        AUTO_FREE char *lower = string_lower(string_copy(key));
        validate_word(self, field, lower, problem_as_key);
        size += strlen(key) + tree_as_text(value).size;
    }
    if (size > LARGEST)
        field_error(self, FIELD_TOO_LONG, field, "may not be more than %d bytes", LARGEST);
}

static void validate_owners(struct validator *self, tree *owners)
{
    static const char *const required[] = {"apiVersion", "kind", "name", "uid"};
    int controllers = 0;
    TREE_ELEMENTS (owner, owners) {
        controllers += tree_as_bool(tree_get(owner, "controller"));
        ARRAY_EACH (key, required)
            if (!*tree_string(owner, *key))
                field_error(self, FIELD_INVALID, AT("ownerReferences.%s", *key),
                            "\"\": must not be empty");
        struct text version = text_of(tree_string(owner, "apiVersion"));
        if (problem_as_api_version(version) || text_ends(version, "/"))
            field_invalid(self, "ownerReferences.apiVersion", tree_get(owner, "apiVersion"),
                          "must be VERSION or GROUP/VERSION");
        if (text_is(version, "v1") && tree_is_among(owner, "kind", "Event"))
            field_invalid(self, "ownerReferences", owner, "an Event may not be an owner");
    }
    if (controllers > 1)
        field_invalid(self, "ownerReferences", owners,
                      "Only one reference can have Controller set to true");
}

static void validate_finalizers(struct validator *self, tree *finalizers, tree *old_metadata,
                                bool takes_any)
{
    bool is_terminating = tree_length(finalizers) && tree_get(old_metadata, "deletionTimestamp");
    TREE_FINDER(earlier, is_terminating ? tree_get(old_metadata, "finalizers") : NULL, "");
    TREE_ELEMENTS (finalizer, finalizers) {
        const char *name = tree_string(finalizer, "");
        validate_word(self, "finalizers", name, problem_as_key);
        if (!takes_any && !strchr(name, '/') &&
            !text_in_list(text_of(name), "kubernetes,orphan,foregroundDeletion"))
            field_invalid(self, AT("finalizers[%zu]", finalizer_index), finalizer,
                          "name is neither a standard finalizer name nor is it fully qualified");
        if (is_terminating && !tree_finder_get(&earlier, name))
            field_error(self, FIELD_FORBIDDEN, "finalizers",
                        "no new finalizers can be added if the object is being deleted, found new "
                        "finalizers []string{\"%s\"}",
                        name);
    }
    if (tree_find(finalizers, "", "orphan") && tree_find(finalizers, "", "foregroundDeletion"))
        field_invalid(self, "finalizers", finalizers,
                      "finalizer orphan and foregroundDeletion cannot be both set");
}

void validate_metadata(struct validator *self, tree *object, tree *old, word_problem *name_problem,
                       bool takes_any_finalizer)
{
    static const char *const fixed[] = {"uid", "deletionTimestamp", "deletionGracePeriodSeconds"};
    tree *metadata = tree_get(object, "metadata"), *before = tree_get(old, "metadata");
    size_t mark = validator_enter(self, "metadata");
    validate_stem(self, metadata, name_problem);
    if (!old)
        validate_name(self, metadata, name_problem);
    ARRAY_EACH (key, fixed)
        if (old && !tree_equal(tree_get(metadata, *key), tree_get(before, *key)))
            field_invalid(self, *key, tree_get(metadata, *key), "field is immutable");
    validate_labels(self, "labels", tree_get(metadata, "labels"));
    validate_annotations(self, "annotations", tree_get(metadata, "annotations"));
    validate_owners(self, tree_get(metadata, "ownerReferences"));
    validate_finalizers(self, tree_get(metadata, "finalizers"), before, takes_any_finalizer);
    validator_leave(self, mark);
}
