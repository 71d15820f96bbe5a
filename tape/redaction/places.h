/* What a value is, going by where it stands in an object.
 *
 * Pod templates and whole manifests turn up inside all kinds of objects, so the rules go by the
 * shape of a value and by the names next to it, and never by how deep it lies. That also gives a
 * template the same bytes in a Deployment, a ReplicaSet and a ControllerRevision, which their
 * controllers compare. */
#pragma once

#include "tape/redaction/names.h"
#include "tape/redaction/parts.h"

/* What becomes of the strings and numbers under a place. */
enum treatment { TREATMENT_SEARCH, TREATMENT_MASK, TREATMENT_BLANK };

/* What some members of an object tell about the others. */
struct siblings {
    struct text kind, name, key, path;
    struct text owner_kind; /* of a ControllerRevision */
    struct text pair_key;   /* of the member, such as "headerName", that names a credential */
    enum suspicion pair_suspicion;
    bool is_read, has_name, has_value;
    bool is_selector;     /* its "key" picks from a Secret, a ConfigMap or labels */
    bool has_reference;   /* so a "secretKey" is likely to be one too */
    bool names_secret;    /* by "secretName" */
    bool patches_a_value; /* it is a step of a JSON patch, and sets something that is masked */
    bool is_public;       /* a ConfigMap that is never masked */
};

/* A value and the way to it. It borrows all that it points to. */
struct place {
    struct place *parent; /* the object, array or string that holds it; NULL at the top */
    struct text key;      /* absent but for a member of an object */
    struct text value;    /* JSON */
    enum topic topic;     /* an element has that of its array */
    bool is_data;         /* its key ends in that word */
    enum suspicion suspicion;
    enum treatment treatment;
    int copy_depth;           /* how many strings it lies within */
    struct siblings *members; /* of an object, room for `place_members`, all zeros at first */
};

struct place place_of_member(struct place *object, struct text key, struct text value);
struct place place_of_element(struct place *array, struct text value);

/* That of the document `json`, which is what `string` spells. */
struct place place_of_copy(struct place *string, struct text json);

bool place_is_element(const struct place *place);
bool place_is_annotation(const struct place *place);

/* They are read at the first call, and last as long as their room. */
const struct siblings *place_members(struct place *object);

/* Whether the string is a name or a selector, which is not searched. */
bool place_is_plain_name(const struct place *string, struct text text);

/* The kind of the Kubernetes object that is there, if one is. `place` may be NULL. */
struct text place_kind(struct place *place);

/* Whether one of the paths leads to the place or to what holds it. Each that does is marked. */
bool place_is_kept(struct place *place, redaction_paths *paths);
