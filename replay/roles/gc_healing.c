#include "replay/roles/gc_healing.h"

#include "checks/ownership.h"
#include "common/kube/names.h"
#include "fakeapi/load.h"
#include "replay/engine/healing.h"

/* A tape may bring thousands, and a subject's client is held to some 20 requests a second. */
enum { MOST_OWNERS = 20 };

static bool can_be_probed(const struct object *owner)
{
    return owner && !object_is_terminating(owner) &&
           !text_in_list(text_of(collection_name(owner->collection)), "namespaces," DEFINITIONS);
}

static enum step_result choose_owners(struct healing *healing, UNUSED bool is_first_turn)
{
    struct fakeapi *api = healing->run->harness.api;
    struct map owners = {0}; /* by UID */
    STORE_EACH_COLLECTION (collection, fakeapi_store(api)) {
        SCOPED(object_list_free) object_list all = store_list(collection);
        VECTOR_EACH (object, &all) {
            JSON_ELEMENTS (reference, owner_references(*object)) {
                /* The scope of a dependent that has none is anyone's guess. */
                const char *namespace = *(*object)->namespace ? (*object)->namespace : "default";
                struct object *owner = ownership_resolve(api, namespace, reference.value).object;
                if (can_be_probed(owner) && owners.count < MOST_OWNERS)
                    map_put(&owners, owner->uid, owner);
            }
        }
    }
    object_list_free(&healing->probed);
    MAP_EACH (entry, &owners)
        object_list_add(&healing->probed, entry->value);
    map_clear(&owners, NULL);
    return STEP_DONE;
}

static char *dependent_key(const struct object *owner)
{
    struct text resource = text_of(collection_name(owner->collection));
    AUTO_FREE char *purpose = string_format("of-%.*s", TEXT_ARG(text_cut(&resource, '.')));
    AUTO_FREE char *name = healing_probe_name(purpose, owner);
    return name_key(*owner->namespace ? owner->namespace : "default", name);
}

/* A second owner, which is missing, makes a collector examine it at once. */
static enum step_result add_dependents(struct healing *healing, UNUSED bool is_first_turn)
{
    struct fakeapi *api = healing->run->harness.api;
    VECTOR_EACH (each, &healing->probed) {
        const struct object *owner = *each;
        AUTO_FREE char *key = dependent_key(owner);
        AUTO_FREE char *namespace = text_copy(name_group(text_of(key)));
        AUTO_BUFFER json = {0};
        json_write(&json,
                   "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':%s,'namespace':%s,"
                   "'ownerReferences':[{'apiVersion':%.*s,'kind':%.*s,'name':%s,'uid':%.*s},"
                   "{'apiVersion':'v1','kind':'ConfigMap','name':'" PROBE "','uid':%s}]}}",
                   strchr(key, '/') + 1, namespace, TEXT_ARG(json_get(owner->json, "apiVersion")),
                   TEXT_ARG(json_get(owner->json, "kind")), owner->name,
                   TEXT_ARG(json_get(owner->metadata, "uid")),
                   fakeapi_new_uid(api, TEXT(PROBE)).text);
        struct error ignored; /* its namespace may be on its way out */
        healing_remove_probe(api, "configmaps", key);
        load_object(api, buffer_text(&json), AUTHOR_SCENARIO, &ignored);
    }
    return STEP_DONE;
}

/* A collector need not drop the missing owner, so silence will do too. */
static enum step_result await_examination(struct healing *healing, UNUSED bool is_first_turn)
{
    VECTOR_EACH (owner, &healing->probed) {
        AUTO_FREE char *key = dependent_key(*owner);
        const struct object *probe =
            store_find(fakeapi_store(healing->run->harness.api), "configmaps", key);
        if (probe && json_find(owner_references(probe), "name", PROBE).size)
            return healing_waited(healing) < 2 * healing->run->judge->options.grace ? STEP_WAITING
                                                                                    : STEP_DONE;
    }
    return STEP_DONE;
}

static enum step_result delete_owners(struct healing *healing, UNUSED bool is_first_turn)
{
    struct fakeapi *api = healing->run->harness.api;
    VECTOR_EACH (each, &healing->probed) {
        const struct object *owner = *each;
        struct own_call call = {
            AUTHOR_SCENARIO,
            "DELETE",
            catalog_find_kind(fakeapi_catalog(api), owner->api_version,
                              json_get_word(owner->json, "kind")),
            owner->namespace,
            owner->name,
            .body = TEXT("{\"propagationPolicy\":\"Background\",\"gracePeriodSeconds\":0}")};
        struct error ignored; /* it may have been collected meanwhile */
        if (call.resource)
            fakeapi_call(api, call, &ignored);
    }
    return STEP_DONE;
}

healing_phase *const gc_healing[] = {
    healing_lift_faults_of_steps,
    healing_await_canary,
    healing_lift_all_faults,
    healing_await_rest,
    choose_owners,
    add_dependents,
    await_examination,
    delete_owners,
    healing_await_rest,
    healing_await_canary,
    NULL,
};
