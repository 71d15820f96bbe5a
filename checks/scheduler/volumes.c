#include "checks/scheduler/volumes.h"

#include "checks/scheduler/fingerprint.h"
#include "checks/scheduler/nodes.h"
#include "checks/scheduler/residents.h"
#include "checks/scheduler/unknowns.h"

/* The releases from which kube-scheduler keeps these by default. */
enum { VOLUME_AFFINITY_SINCE = 10, SINGLE_POD_SINCE = 27 };

/* No scheduler's rule is about these, in a pod and in a PersistentVolume. */
#define PLAIN_IN_POD                                                                               \
    "name,configMap,secret,emptyDir,downwardAPI,projected,hostPath,nfs,image,gitRepo,csi"
#define PLAIN_IN_VOLUME                                                                            \
    "capacity,accessModes,claimRef,persistentVolumeReclaimPolicy,storageClassName,mountOptions,"   \
    "volumeMode,nodeAffinity,volumeAttributesClassName,local,hostPath,nfs,csi"

bool volume_is_plain(struct text volume)
{
    return unknowns_are_absent(volume, PLAIN_IN_POD);
}

/* The keys of the pod's claims. */
static void *list_claims(const struct applicant *applicant)
{
    string_list *keys = NULL;
    JSON_ELEMENTS (volume, json_get(applicant->spec, "volumes")) {
        char *key = claim_key_of(applicant->pod, volume.value);
        if (!key)
            continue;
        if (!keys)
            keys = NEW(string_list);
        VECTOR_PUSH(keys, key);
    }
    return keys;
}

static void free_claims(void *keys)
{
    string_list_free(keys);
    free(keys);
}

typedef enum fit volume_test(const struct applicant *applicant, const struct object *claim,
                             const struct object *volume, const struct object *node);

/* What a test says of every version of a claim and of its volume. It is unknown for one that is not
 * bound. `*last` becomes a version of the volume, if there is one. */
static enum fit test_bound(const struct applicant *applicant, const char *key,
                           const struct object *node, volume_test *test, const struct object **last)
{
    struct opinions opinions = {0};
    VERSIONS_EACH (claim, applicant->views, CLAIMS, text_of(key)) {
        struct text name = claim.object ? json_get_word(claim.object->spec, "volumeName") : NO_TEXT;
        if (!name.size)
            return FIT_UNKNOWN;
        VERSIONS_EACH (volume, applicant->views, VOLUMES, name) {
            if (!volume.object)
                return FIT_UNKNOWN;
            opinions_add(&opinions, test(applicant, claim.object, volume.object, node));
            *last = volume.object;
        }
    }
    return opinions_sum(opinions);
}

static enum fit reaches(const struct applicant *applicant, UNUSED const struct object *claim,
                        const struct object *volume, const struct object *node)
{
    struct text required = json_get(volume->spec, "nodeAffinity.required");
    /* kube-scheduler matches these against a node that has only its labels. */
    JSON_ELEMENTS (term, json_get(required, "nodeSelectorTerms"))
        if (!json_is_empty(json_get(term.value, "matchFields")))
            return FIT_UNKNOWN;
    return node_affinity_allows(required, node->json, applicant->minor);
}

static enum fit test_affinity(const struct applicant *applicant, const void *keys,
                              const struct object *node, struct objection *objection)
{
    enum fit fit = FIT_YES;
    VECTOR_EACH (key, (const string_list *)keys) {
        const struct object *volume = NULL;
        fit = fit_both(fit, test_bound(applicant, *key, node, reaches, &volume));
        if (fit == FIT_NO && volume)
            return objection_raise(objection, volume,
                                   "its claim %s is bound to the volume %s, whose node affinity "
                                   "leaves the node out",
                                   *key, volume->name);
    }
    return fit;
}

const struct rule volume_affinity_rule = {
    .since = VOLUME_AFFINITY_SINCE,
    .doubt = "the pod has a claim that is not bound, or whose volume's reach is unclear",
    .prepare = list_claims,
    .release = free_claims,
    .test = test_affinity,
};

/* ReadWriteOncePod */

/* What keeps the pod from every node. */
struct rival {
    const struct object *pod; /* NULL if it is unsure that there is one */
    char *claim;
};

static enum fit is_for_one_pod(const struct views *views, const char *key)
{
    struct opinions opinions = {0};
    VERSIONS_EACH (claim, views, CLAIMS, text_of(key))
        opinions_add(&opinions,
                     fit_if(claim.object && json_find(json_get(claim.object->spec, "accessModes"),
                                                      "", "ReadWriteOncePod")
                                                .size));
    return opinions_sum(opinions);
}

static bool uses(const struct object *pod, const char *claim)
{
    JSON_ELEMENTS (volume, json_get(pod->spec, "volumes")) {
        AUTO_FREE char *key = claim_key_of(pod, volume.value);
        if (string_equal(key, claim))
            return true;
    }
    return false;
}

/* kube-scheduler does not count a pod whose node is gone. */
static void look_for_rival(const struct applicant *applicant, const char *key, bool is_sure,
                           struct rival *rival)
{
    const struct views *views = applicant->views;
    AUTO_RESIDENTS residents = {views, .beside = applicant->pod};
    residents_add_group(&residents, census_using(census_of(views->judge), key));
    residents_add_outdated(&residents);
    VECTOR_EACH (resident, &residents.list) {
        if (rival->pod || !uses(resident->pod, key))
            continue;
        string_replace(&rival->claim, string_copy(key));
        if (is_sure && resident->is_known && views_have(views, "nodes", resident->node) == FIT_YES)
            rival->pod = resident->pod;
    }
}

static void *find_rival(const struct applicant *applicant)
{
    struct rival *rival = NULL;
    JSON_ELEMENTS (volume, json_get(applicant->spec, "volumes")) {
        AUTO_FREE char *key = claim_key_of(applicant->pod, volume.value);
        enum fit is_exclusive = key ? is_for_one_pod(applicant->views, key) : FIT_NO;
        if (is_exclusive == FIT_NO)
            continue;
        if (!rival)
            rival = NEW(struct rival);
        look_for_rival(applicant, key, is_exclusive == FIT_YES, rival);
    }
    return rival;
}

static void free_rival(void *rival)
{
    free(((struct rival *)rival)->claim);
    free(rival);
}

static enum fit test_rival(UNUSED const struct applicant *applicant, const void *prepared,
                           UNUSED const struct object *node, struct objection *objection)
{
    const struct rival *rival = prepared;
    if (!rival->pod)
        return rival->claim ? FIT_UNKNOWN : FIT_YES;
    return objection_raise(objection, rival->pod,
                           "its claim %s is ReadWriteOncePod, and pod %s uses it", rival->claim,
                           rival->pod->key);
}

const struct rule single_pod_claim_rule = {
    .since = SINGLE_POD_SINCE,
    .doubt = "schedulers differ about whether a ReadWriteOncePod claim is free",
    .prepare = find_rival,
    .release = free_rival,
    .test = test_rival,
};

/* Other reasons */

static bool may_be_limited(const struct judge *judge, struct text csi, const struct object *node)
{
    struct store *store = fakeapi_store(judge->api);
    AUTO_FREE char *name = json_get_string(csi, "driver");
    const struct object *driver = store_find(store, "csidrivers.storage.k8s.io", name);
    const struct object *drivers = store_find(store, "csinodes.storage.k8s.io", node->name);
    struct text there =
        drivers ? json_find(json_get(drivers->spec, "drivers"), "name", name) : NO_TEXT;
    /* From 1.36 a driver may ask that its pods go only where it is installed. */
    return json_get(there, "allocatable.count").size ||
           (driver && json_get_bool(driver->spec, "preventPodSchedulingIfMissing")) ||
           text_contains(node_allocatable(node->json), "attachable-volumes-");
}

static enum fit is_ready(const struct applicant *applicant, const struct object *claim,
                         const struct object *volume, const struct object *node)
{
    struct text spec = volume->spec, csi = json_get(spec, "csi");
    struct text notes = json_get(claim->metadata, "annotations");
    bool is_bound = json_member(notes, TEXT("pv.kubernetes.io/bind-completed")).size &&
                    text_is(json_get_word(claim->status, "phase"), "Bound");
    /* Schedulers read a volume's zone and region labels as a further node affinity. */
    bool is_plain = unknowns_are_absent(spec, PLAIN_IN_VOLUME) &&
                    !text_contains(volume->labels, "kubernetes.io/zone") &&
                    !text_contains(volume->labels, "kubernetes.io/region") &&
                    !(csi.size && may_be_limited(applicant->views->judge, csi, node));
    return is_bound && is_plain && !object_is_terminating(claim) ? FIT_YES : FIT_UNKNOWN;
}

static enum fit test_readiness(const struct applicant *applicant, UNUSED const void *prepared,
                               const struct object *node, UNUSED struct objection *objection)
{
    JSON_ELEMENTS (each, json_get(applicant->spec, "volumes")) {
        if (volume_is_plain(each.value))
            continue;
        if (!json_get(each.value, "persistentVolumeClaim").size)
            return FIT_UNKNOWN;
        AUTO_FREE char *key = claim_key_of(applicant->pod, each.value);
        const struct object *volume;
        if (!key || test_bound(applicant, key, node, is_ready, &volume) != FIT_YES)
            return FIT_UNKNOWN;
    }
    return FIT_YES;
}

const struct rule volume_readiness_rule = {
    .doubt = "the pod has a volume that a scheduler may limit, or may have to wait for",
    .test = test_readiness,
};
