#include "replay/withholding/claims.h"

#include "common/json/tree.h"
#include "common/kube/names.h"
#include "replay/withholding/provisioner.h"

#define DEVICE_CLAIMS "resourceclaims.resource.k8s.io"

/* What a scheduler's decision sets, and what follows from it, in one kind of object. */
struct decision {
    const char *paths, *annotations; /* comma-separated */
};
static const struct decision of_volume_claim = {"spec.volumeName,status", SELECTED_NODE
                                                "," BIND_COMPLETED "," BOUND_BY_CONTROLLER},
                             of_node_alone = {NULL, SELECTED_NODE},
                             of_device_claim = {"status,metadata.finalizers", NULL},
                             of_group = {"status", NULL},
                             of_volume = {"spec.claimRef,status", BOUND_BY_CONTROLLER};

/* A name that a withheld pod has used. */
struct claim {
    struct claims *claims;
    struct map *home;
    struct collection *collection; /* NULL for a group, until the tape has changed it */
    char *key;
    int users;
    bool is_withheld;
    bool is_prebound; /* someone has set a volume aside for it, so no scheduler has a say */
    bool is_deleted;  /* on the tape */
    char *volume;     /* the name of the one that the subject has got for it, or NULL */
    char *doomed;     /* the name of its recorded one, if the tape has deleted that; or NULL */
    struct timer binding;
};

struct claims {
    struct fakeapi *api;
    struct player *player;
    struct provisioner *provisioner;
    struct map volume_claims, device_claims, groups; /* by key */
    struct map holders;          /* by a volume's name, to the claim that has it here */
    struct map withheld_volumes; /* a set of names: those that withheld claims have on the tape */
};

static struct map *map_for(struct claims *claims, const struct collection *collection)
{
    const char *name = collection_name(collection);
    if (string_equal(name, VOLUME_CLAIMS))
        return &claims->volume_claims;
    if (text_starts(text_of(name), "podgroups."))
        return &claims->groups;
    return string_equal(name, DEVICE_CLAIMS) ? &claims->device_claims : NULL;
}

static bool is_for_devices(const struct claim *claim)
{
    return claim->home == &claim->claims->device_claims;
}

static struct object *object_of(const struct claim *claim)
{
    return claim->collection ? store_get(claim->collection, claim->key) : NULL;
}

/* Makes the decision in `json` what it is in `source`, which may be absent. */
static void adopt(struct buffer *json, const struct decision *decision, struct text source)
{
    AUTO_TREE *changed = tree_parse(buffer_text(json));
    AUTO_TREE *ours = tree_parse(source);
    TEXT_EACH (each, text_of(decision->paths), ',') {
        AUTO_FREE char *path = text_copy(each);
        tree_adopt(changed, path, ours);
    }
    TEXT_EACH (each, text_of(decision->annotations), ',') {
        AUTO_FREE char *key = text_copy(each);
        annotation_set(changed, key,
                       tree_copy(tree_member(tree_get(ours, "metadata.annotations"), key)));
    }
    buffer_truncate(json, 0);
    tree_print(json, changed);
}

/* Withholds the claim from now on, if `version` of it is still for a scheduler to decide. */
static void consider(struct claim *claim, const struct object *version)
{
    if (claim->is_withheld || claim->is_prebound || !claim->users || !version)
        return;
    claim->is_withheld = is_for_devices(claim)
                             ? !json_get(version->json, "status.allocation").size
                             : provisioner_waits_for_scheduler(claim->claims->provisioner, version);
}

/* The subject's decisions */

static void hold_volume(struct claim *claim, char *taken)
{
    string_replace(&claim->volume, taken);
    map_put(&claim->claims->holders, text_of(claim->volume), claim);
}

static void complete_binding(void *context)
{
    struct claim *claim = context;
    struct provisioner *provisioner = claim->claims->provisioner;
    if (!object_of(claim) || json_get_word(object_of(claim)->json, "spec.volumeName").size)
        return;
    if (!claim->volume)
        hold_volume(claim, provisioner_provision(provisioner, object_of(claim)));
    provisioner_bind(provisioner, object_of(claim), claim->volume);
}

static struct claim *claim_named_by(struct claims *claims, struct text volume)
{
    AUTO_FREE char *namespace = json_get_string(volume, "spec.claimRef.namespace");
    AUTO_FREE char *name = json_get_string(volume, "spec.claimRef.name");
    AUTO_FREE char *key = name_key(namespace, name);
    return map_get(&claims->volume_claims, text_of(key));
}

void claims_observe(struct claims *claims, const struct change *change)
{
    const struct object *object = change->object;
    struct map *map = map_for(claims, object->collection);
    bool is_volume = string_equal(collection_name(object->collection), VOLUMES);
    if (map == &claims->groups)
        return;
    struct claim *claim = is_volume ? claim_named_by(claims, object->json)
                          : map     ? map_get(map, text_of(object->key))
                                    : NULL;
    if (!claim || change->type != CHANGE_MODIFIED)
        return;
    consider(claim, is_volume ? object_of(claim) : change->previous);
    if (!claim->is_withheld || is_for_devices(claim) || claim->volume)
        return;
    nanoseconds now = player_now(claims->player);
    if (is_volume) {
        hold_volume(claim, string_copy(object->name));
        player_set_timer(claims->player, &claim->binding, now);
    } else if (selected_node(object->json).size && !timer_is_set(&claim->binding)) {
        player_set_timer(claims->player, &claim->binding,
                         now + provisioner_delay(claims->provisioner, object));
    }
}

/* Who uses what */

/* The object of that name has gone, or is about to. */
static void reset(struct claim *claim)
{
    struct claims *claims = claim->claims;
    player_set_timer(claims->player, &claim->binding, NEVER);
    if (claim->volume) {
        map_remove(&claims->holders, text_of(claim->volume));
        provisioner_reclaim(claims->provisioner, claim->volume);
    }
    struct store *store = fakeapi_store(claims->api);
    struct object *doomed = claim->doomed ? store_find(store, VOLUMES, claim->doomed) : NULL;
    if (doomed)
        store_remove(store, doomed, NO_TEXT, AUTHOR_TAPE);
    string_replace(&claim->volume, NULL);
    string_replace(&claim->doomed, NULL);
    claim->is_withheld = false;
    claim->is_prebound = false;
    claim->is_deleted = false;
}

/* `collection` is NULL for a group, whose kind the pod does not say. */
static void use(struct claims *claims, const char *collection, const char *namespace,
                const char *name, claim_list *used)
{
    if (!*name)
        return;
    struct collection *known =
        collection ? store_collection(fakeapi_store(claims->api), collection) : NULL;
    struct map *home = known ? map_for(claims, known) : &claims->groups;
    AUTO_FREE char *key = name_key(namespace, name);
    struct map_entry *slot = map_slot(home, text_of(key));
    if (!slot->value) {
        struct claim *made = NEW(struct claim);
        *made = (struct claim){claims, home, known, string_copy(key),
                               .binding = {.fire = complete_binding, .context = made}};
        slot->value = made;
    }
    struct claim *claim = slot->value;
    VECTOR_EACH (each, used)
        if (*each == claim)
            return;
    claim->users++;
    VECTOR_PUSH(used, claim);
}

void claims_use(struct claims *claims, struct text pod, claim_list *used)
{
    AUTO_FREE char *namespace = json_get_string(pod, "metadata.namespace");
    struct text spec = json_get(pod, "spec"), metadata = json_get(pod, "metadata");
    static const char *const group_keys[][2] = {{"annotations", "scheduling.k8s.io/group-name"},
                                                {"annotations", "pod-group-name"},
                                                {"labels", "scheduling.x-k8s.io/pod-group"}};
    ARRAY_EACH (key, group_keys) {
        AUTO_FREE char *name =
            text_copy(json_word(json_member(json_get(metadata, (*key)[0]), text_of((*key)[1]))));
        use(claims, NULL, namespace, name, used);
    }
    JSON_ELEMENTS (volume, json_get(spec, "volumes")) {
        AUTO_FREE char *name =
            json_get(volume.value, "ephemeral").size
                ? string_format("%.*s-%.*s", TEXT_ARG(json_get_word(pod, "metadata.name")),
                                TEXT_ARG(json_get_word(volume.value, "name")))
                : json_get_string(volume.value, "persistentVolumeClaim.claimName");
        use(claims, VOLUME_CLAIMS, namespace, name, used);
    }
    struct text named = json_get(spec, "resourceClaims");
    struct text lists[] = {named,
                           named.size ? json_get(pod, "status.resourceClaimStatuses") : NO_TEXT};
    ARRAY_EACH (list, lists) {
        JSON_ELEMENTS (each, *list) {
            AUTO_FREE char *name = json_get_string(each.value, "resourceClaimName");
            use(claims, DEVICE_CLAIMS, namespace, name, used);
        }
    }
}

/* Does what the controllers of claims do when the last user has ended. */
static void leave_unused(struct claim *claim)
{
    struct store *store = fakeapi_store(claim->claims->api);
    struct object *object = object_of(claim);
    if (claim->is_deleted) {
        if (object)
            store_remove(store, object, NO_TEXT, AUTHOR_TAPE);
        applier_forget(player_applier(claim->claims->player), claim->collection, claim->key);
        reset(claim);
    } else if (object && claim->is_withheld && is_for_devices(claim) &&
               json_get(object->json, "status.allocation").size) {
        AUTO_BUFFER json = {0};
        buffer_append(&json, object->json);
        adopt(&json, &of_device_claim, TEXT("{\"status\":{}}"));
        store_put(store, claim->collection, buffer_text(&json), true, AUTHOR_TAPE);
    }
}

void claims_release(claim_list *used)
{
    VECTOR_EACH (claim, used) {
        (*claim)->users--;
        if (!(*claim)->users)
            leave_unused(*claim);
    }
    free(used->items);
    *used = (claim_list){0};
}

/* The tape's decisions */

static bool filter_claim(struct claim *claim, struct play *play)
{
    struct text json = buffer_text(&play->json);
    const struct object *current = play->current;
    bool is_deletion = play->type == CHANGE_DELETED;
    if (!current)
        return true;
    claim->collection = play->collection;
    if (!is_deletion &&
        (claim->is_deleted || !text_equal(current->uid, json_get_word(json, "metadata.uid")))) {
        reset(claim);
        return true;
    }
    if (claim->users && (is_deletion || json_get(json, "metadata.deletionTimestamp").size)) {
        claim->is_deleted = is_deletion;
        return false;
    }
    if (is_deletion) {
        reset(claim);
        return true;
    }
    if (claim->home == &claim->claims->groups) {
        if (claim->users)
            adopt(&play->json, &of_group, current->json);
        return true;
    }
    consider(claim, current);
    /* A device that was allocated before the run stays so while its pod is spared. */
    claim->is_withheld |=
        claim->users && is_for_devices(claim) && !json_get(json, "status.allocation").size;
    if (claim->is_withheld)
        adopt(&play->json, is_for_devices(claim) ? &of_device_claim : &of_volume_claim,
              current->json);
    else if (claim->users && selected_node(json).size)
        adopt(&play->json, &of_node_alone, current->json);
    return true;
}

/* Whether this version of a volume went to a claim for which the subject is to decide. */
static bool goes_to_withheld(struct claims *claims, struct text volume)
{
    struct claim *claim = claim_named_by(claims, volume);
    const struct object *object = claim ? object_of(claim) : NULL;
    if (!object)
        return false;
    struct text uid = json_get_word(volume, "spec.claimRef.uid");
    if (!uid.size && !claim->volume) {
        claim->is_prebound = true;
        claim->is_withheld = false;
    }
    consider(claim, object);
    return claim->is_withheld && text_equal(uid, object->uid);
}

/* Holds back the end of a volume whose claim a pod of this run still uses. */
static bool keep_for_claim(struct claims *claims, const struct play *play)
{
    struct text json = buffer_text(&play->json);
    struct claim *claim = play->current ? claim_named_by(claims, play->current->json) : NULL;
    const struct object *object = claim && claim->users && !claim->volume ? object_of(claim) : NULL;
    if (!object || !text_is(json_get_word(object->json, "spec.volumeName"), play->key))
        return false;
    if (play->type == CHANGE_DELETED)
        string_replace(&claim->doomed, string_copy(play->key));
    return play->type == CHANGE_DELETED || json_get(json, "metadata.deletionTimestamp").size ||
           text_is(json_get_word(json, "status.phase"), "Released");
}

static bool filter_volume(struct claims *claims, struct play *play)
{
    struct text name = text_of(play->key);
    bool is_held = map_get(&claims->holders, name);
    if (keep_for_claim(claims, play))
        return false;
    if (play->type == CHANGE_DELETED) {
        map_remove(&claims->withheld_volumes, name);
        return !is_held;
    }
    if (play->offset && goes_to_withheld(claims, buffer_text(&play->json)))
        map_put(&claims->withheld_volumes, name, claims);
    if (is_held)
        return false;
    if (!map_get(&claims->withheld_volumes, name))
        return true;
    /* One that was provisioned for the recorded decision never comes to be. */
    if (play->current)
        adopt(&play->json, &of_volume, play->current->json);
    return play->current;
}

bool claims_filter(struct claims *claims, struct play *play)
{
    if (string_equal(collection_name(play->collection), VOLUMES))
        return filter_volume(claims, play);
    struct map *map = map_for(claims, play->collection);
    struct claim *claim = map ? map_get(map, text_of(play->key)) : NULL;
    return !claim || filter_claim(claim, play);
}

/* Setting up */

struct claims *claims_new(struct fakeapi *api, struct player *player)
{
    struct claims *claims = NEW(struct claims);
    *claims = (struct claims){.api = api, .player = player, .provisioner = provisioner_new(api)};
    return claims;
}

void claims_survey(struct claims *claims, const struct timeline_event *event, nanoseconds time)
{
    provisioner_survey(claims->provisioner, event, time);
}

static void free_claim(void *claim)
{
    free(((struct claim *)claim)->key);
    free(((struct claim *)claim)->volume);
    free(((struct claim *)claim)->doomed);
    free(claim);
}

void claims_free(struct claims *claims)
{
    if (!claims)
        return;
    provisioner_free(claims->provisioner);
    map_clear(&claims->volume_claims, free_claim);
    map_clear(&claims->device_claims, free_claim);
    map_clear(&claims->groups, free_claim);
    map_clear(&claims->holders, NULL);
    map_clear(&claims->withheld_volumes, NULL);
    free(claims);
}
