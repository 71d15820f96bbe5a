/* Which values the paths of --keep-values lead to. A path starts at any object that has a kind, so
 * it holds for copies too. */
#include "tape/redaction/places.h"

/* Whether it is the patch in which a ControllerRevision keeps its owner's template. */
static bool is_revision_data(struct place *place)
{
    return text_is(place->key, "data") &&
           text_is(place_members(place->parent)->kind, "ControllerRevision");
}

/* A path that keeps part of a template must keep it in each copy that a controller compares. */
static bool is_root_of(const struct redaction_path *path, struct place *place)
{
    if (is_revision_data(place))
        return redaction_path_is_for(path, place_members(place->parent)->owner_kind);
    struct text kind = place_kind(place);
    if (text_in_list(kind, "Deployment,ReplicaSet"))
        return redaction_path_is_for(path, TEXT("Deployment")) ||
               redaction_path_is_for(path, TEXT("ReplicaSet"));
    return kind.size && redaction_path_is_for(path, kind);
}

/* Whether the path leads exactly to `member`. A variable's name may stand for its "value". */
static bool leads_to(const struct redaction_path *path, struct place *member)
{
    struct place *place = member;
    for (size_t depth = path->keys.count; depth--; place = place->parent) {
        while (place && !place->key.data)
            place = place->parent;
        if (!place || is_revision_data(place))
            return false;
        struct text name =
            text_is(place->key, "value") ? place_members(place->parent)->name : NO_TEXT;
        if (!redaction_path_has_key(path, depth, place->key) &&
            !(name.size && redaction_path_has_key(path, depth, name)))
            return false;
    }
    return is_root_of(path, place);
}

bool place_is_kept(struct place *place, redaction_paths *paths)
{
    bool is_kept = false;
    VECTOR_EACH (path, paths) {
        for (struct place *at = place; at && !is_revision_data(at); at = at->parent) {
            if (at->key.data && leads_to(path, at)) {
                path->has_matched = true;
                is_kept = true;
            }
        }
    }
    return is_kept;
}
