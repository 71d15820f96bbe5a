#include "tape/lives/lives.h"

#include "common/kube/names.h"
#include "common/kube/pod.h"
#include "tape/lives/endings.h"

#define REPLICA_OWNERS "ReplicaSet,ReplicationController,StatefulSet,DaemonSet"

struct name {
    struct life *first, *last;
};

/* One version of a pod, in its parts. */
struct version {
    struct text json, metadata, spec, status;
    enum record_type type;
    int64_t revision;
    nanoseconds time;
};

bool event_is_of(const struct timeline_event *event, const char *plural)
{
    return string_equal(event->stream->api_version, "v1") &&
           text_is(json_get_word(text_of(event->stream->entry), "name"), plural);
}

static struct node_life *node_named(struct lives *lives, struct text name)
{
    struct map_entry *slot = map_slot(&lives->nodes, name);
    if (!slot->value) {
        struct node_life *made = NEW(struct node_life);
        made->name = text_copy(name);
        slot->value = made;
    }
    return slot->value;
}

static struct version version_of(const struct record *record, nanoseconds time)
{
    struct version version = {record->json, .type = record->type, .revision = record->revision,
                              .time = time};
    JSON_MEMBERS (member, record->json) {
        if (text_is(member.key, "metadata"))
            version.metadata = member.value;
        else if (text_is(member.key, "spec"))
            version.spec = member.value;
        else if (text_is(member.key, "status"))
            version.status = member.value;
    }
    return version;
}

/* Takes `key`. */
static struct life *add_life(struct lives *lives, char *key, const struct version *version)
{
    struct life *life = NEW(struct life);
    *life = (struct life){.index = lives->pods.count,
                          .uid = text_copy(json_get_word(version->metadata, "uid")),
                          .priority = json_get_integer(version->spec, "priority", 0),
                          .arrived = version->time,
                          .bound = NEVER,
                          .end = NO_END,
                          .namespace_end = NEVER,
                          .has_waited = !json_get_word(version->spec, "nodeName").size,
                          .stays_with_node = pod_stays_with_node(version->json)};
    life->key = key;
    JSON_ELEMENTS (owner, json_get(version->metadata, "ownerReferences")) {
        if (json_get_bool(owner.value, "controller")) {
            life->has_controller = true;
            life->is_replica = text_in_list(json_get_word(owner.value, "kind"), REPLICA_OWNERS);
        }
    }
    struct map_entry *scheduler = map_slot(&lives->schedulers, pod_scheduler(version->json));
    if (!scheduler->value)
        scheduler->value = NEW(size_t);
    *(size_t *)scheduler->value += life->has_waited;
    life->scheduler = scheduler->key.data;
    VECTOR_PUSH(&lives->pods, life);
    return life;
}

static void see_waiting(struct lives *lives, struct life *life, const struct version *version)
{
    struct text scheduled =
        json_find(json_get(version->status, "conditions"), "type", "PodScheduled");
    if (!text_is(json_get_word(scheduled, "status"), "False"))
        return;
    const char *said = json_get_word(scheduled, "message").size ? "message" : "reason";
    string_replace(&life->why_waiting, json_get_string(scheduled, said));
    struct text name = json_get_word(version->status, "nominatedNodeName");
    if (!name.size) /* as 1.9 has it */
        name = json_get_word(version->metadata, "annotations.NominatedNodeName");
    struct node_life *node = name.size ? node_named(lives, name) : NULL;
    if (map_put(&lives->nominees, text_of(life->key), node) != node && node && version->time)
        ending_note_nomination(node, life, version->time);
}

static void see_end(struct life *life, const struct version *version)
{
    struct pod_end *end = &life->end;
    struct text phase = json_get_word(version->status, "phase");
    if (end->finished == NEVER && text_in_list(phase, "Succeeded,Failed")) {
        end->finished = version->time;
        end->has_failed = text_is(phase, "Failed");
    }
    if (version->type == RECORD_DELETED)
        end->gone = version->time;
    if (end->deleted == NEVER &&
        (end->gone != NEVER || json_get_word(version->metadata, "deletionTimestamp").size))
        end->deleted = version->time;
}

static void take_notice(struct lives *lives, struct life *life, struct notice notice)
{
    bool is_preemption = notice.ending == ENDING_PREEMPTION;
    life->ending = is_preemption ? ENDING_PREEMPTION : ENDING_OWN;
    life->preemptor =
        notice.preemptor.size ? map_slot(&lives->preemptors, notice.preemptor)->key.data : NULL;
    lives->names_victims |= is_preemption;
}

static void see_version(struct lives *lives, struct life *life, const struct version *version)
{
    bool was_ending = pod_end_start(life->end) != NEVER;
    see_end(life, version);
    if (was_ending)
        return;
    bool is_ending = pod_end_start(life->end) != NEVER;
    struct text node = life->node ? NO_TEXT : json_get_word(version->spec, "nodeName");
    if (node.size) {
        life->node = node_named(lives, node);
        life->node->evictable += !life->stays_with_node;
        life->bound = version->time;
    } else if (!life->node) {
        see_waiting(lives, life, version);
    }
    if (life->has_waited && (node.size || is_ending))
        map_remove(&lives->nominees, text_of(life->key));
    struct notice notice = ending_notice(version->json, version->status);
    /* After a gap a deletion has no status, and what was said before it still holds. */
    if (life->node && version->status.size)
        take_notice(lives, life, notice);
    if (!is_ending && !notice.is_given)
        life->lived_events = life->events;
    if (!is_ending || !life->node)
        return;
    life->end_revision = version->revision;
    life->node->evictable -= !life->stays_with_node;
    if (version->time)
        ending_attribute(life, version->json, notice);
}

static struct life *see_pod(struct lives *lives, const struct version *version)
{
    AUTO_FREE char *key = name_key_of(version->json);
    struct name *name = map_get(&lives->names, text_of(key));
    struct life *life = name && name->last->end.gone == NEVER ? name->last : NULL;
    bool is_deletion = version->type == RECORD_DELETED;
    if (life && !is_deletion && !text_is(json_get_word(version->metadata, "uid"), life->uid)) {
        see_version(lives, life, &(struct version){.type = RECORD_DELETED, .time = version->time});
        life = NULL;
    }
    if (!life && is_deletion)
        return NULL;
    if (!life) {
        life = add_life(lives, string_copy(key), version);
        if (name) {
            name->last->successor = life;
            life->predecessor = name->last;
        } else {
            name = NEW(struct name);
            name->first = life;
            map_put(&lives->names, text_of(key), name);
        }
        name->last = life;
    }
    life->events++;
    see_version(lives, life, version);
    return life;
}

static void see_node(struct lives *lives, const struct record *record, nanoseconds time)
{
    struct node_life *node = node_named(lives, json_get_word(record->json, "metadata.name"));
    bool is_deletion = record->type == RECORD_DELETED;
    node_life_see(node, is_deletion ? NO_TEXT : record->json, time);
    if (is_deletion)
        ending_note_loss(node, time);
}

static void see_namespace(struct lives *lives, const struct record *record, nanoseconds time)
{
    struct text metadata = json_get(record->json, "metadata");
    if (record->type != RECORD_DELETED && !json_get_word(metadata, "deletionTimestamp").size)
        return;
    AUTO_FREE char *prefix = string_format("%.*s/", TEXT_ARG(json_get_word(metadata, "name")));
    MAP_EACH_UNDER (entry, &lives->names, prefix)
        for (struct life *life = ((struct name *)entry->value)->last;
             life && life->namespace_end == NEVER; life = life->predecessor)
            life->namespace_end = time;
}

/* A scheduler's Event names its victim after the deed. "Evict" is kube-batch's word, and that of
 * the schedulers that come from it. */
static void see_event(struct lives *lives, struct text event)
{
    if (!text_in_list(json_get_word(event, "reason"), "Preempted,Evict"))
        return;
    struct text pod = json_get(event, "involvedObject");
    AUTO_FREE char *namespace = json_get_string(pod, "namespace");
    AUTO_FREE char *word = json_get_string(pod, "name");
    AUTO_FREE char *key = name_key(namespace, word);
    struct name *name = map_get(&lives->names, text_of(key));
    for (struct life *life = name ? name->first : NULL; life; life = life->successor) {
        if (!text_is(json_get_word(pod, "uid"), life->uid) || !life->node ||
            life->end.deleted == NEVER || life->ending != ENDING_OWN)
            continue;
        struct text source = json_get_word(event, "source.component");
        life->ending = ENDING_PREEMPTION;
        life->preemptor = map_slot(&lives->preemptors, source)->key.data;
    }
}

struct life *lives_see(struct lives *lives, const struct timeline_event *event, nanoseconds time)
{
    if (event_is_of(event, "pods")) {
        struct version version = version_of(&event->record, time);
        return see_pod(lives, &version);
    }
    if (event_is_of(event, "nodes"))
        see_node(lives, &event->record, time);
    else if (event_is_of(event, "namespaces"))
        see_namespace(lives, &event->record, time);
    else if (event_is_of(event, "events"))
        see_event(lives, event->record.json);
    return NULL;
}

void lives_note(struct lives *lives, const struct record *note)
{
    if (text_is(json_get_word(note->json, "note"), "author") &&
        text_is(json_get_word(note->json, "author"), "subject"))
        VECTOR_PUSH(&lives->subject_revisions, json_get_integer(note->json, "revision", 0));
}

static int compare_revisions(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool was_deleted_by_subject(const struct lives *lives, const struct life *life)
{
    return life->end_revision && life->end.deleted < life->end.finished &&
           lives->subject_revisions.count &&
           bsearch(&life->end_revision, lives->subject_revisions.items,
                   lives->subject_revisions.count, sizeof(int64_t), compare_revisions);
}

/* Victims are guessed only on a tape that names none. */
void lives_conclude(struct lives *lives)
{
    VECTOR_EACH (life, &lives->pods) {
        if (was_deleted_by_subject(lives, *life)) {
            (*life)->ending = ENDING_PREEMPTION;
            lives->names_victims = true;
        }
    }
    VECTOR_EACH (life, &lives->pods)
        if (!lives->names_victims && (*life)->was_in_the_way && (*life)->ending == ENDING_OWN)
            (*life)->ending = ENDING_PREEMPTION;
}

const struct life *lives_first(const struct lives *lives, const char *key)
{
    const struct name *name = map_get(&lives->names, text_of(key));
    return name ? name->first : NULL;
}

static void free_life(struct life *life)
{
    if (!life)
        return;
    free(life->key);
    free(life->uid);
    free(life->why_waiting);
    free(life);
}

void lives_forget(struct lives *lives, struct life *life)
{
    assert(!life->has_waited && pod_end_start(life->end) == NEVER);
    assert(!life->predecessor && !life->successor);
    free(map_remove(&lives->names, text_of(life->key)));
    lives->pods.items[life->index] = NULL;
    free_life(life);
}

void lives_free(struct lives *lives)
{
    VECTOR_EACH (life, &lives->pods)
        free_life(*life);
    free(lives->pods.items);
    free(lives->subject_revisions.items);
    map_clear(&lives->names, free);
    map_clear(&lives->nodes, node_life_free);
    map_clear(&lives->schedulers, free);
    map_clear(&lives->preemptors, NULL);
    map_clear(&lives->nominees, NULL);
}
