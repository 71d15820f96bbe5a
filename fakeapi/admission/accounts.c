#include "fakeapi/admission/accounts.h"

#include "common/base/random.h"
#include "common/kube/names.h"
#include "fakeapi/request/state.h"

#define TOKEN_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"
#define VOLUME_PREFIX "kube-api-access-"

static const char *const container_lists[] = {"spec.initContainers", "spec.containers"};

static bool creates_pod(const struct admission *admission)
{
    const struct request *request = admission->request;
    return admission->operation == OPERATION_CREATE && !*request->endpoint->subresource &&
           string_equal(request->resource->storage, "pods");
}

static bool is_mirror(tree *pod)
{
    return tree_member(tree_get(pod, "metadata.annotations"), "kubernetes.io/config.mirror");
}

/* NULL, with a refusal, if there is none. */
static const struct object *find_account(const struct admission *admission)
{
    const char *name = tree_string(admission->object, "spec.serviceAccountName");
    AUTO_FREE char *key = name_key(admission->request->namespace, name);
    const struct object *account =
        store_find(&admission->request->api->store, "serviceaccounts", key);
    if (!account)
        admission_forbid(admission,
                         "error looking up service account %s: serviceaccount \"%s\" not found",
                         key, name);
    return account;
}

/* The caller frees it. */
static char *name_token_volume(struct fakeapi *api, tree *pod)
{
    TREE_ELEMENTS (volume, tree_get(pod, "spec.volumes"))
        if (text_starts(text_of(tree_string(volume, "name")), VOLUME_PREFIX))
            return string_copy(tree_string(volume, "name"));
    return name_generate(VOLUME_PREFIX, &api->random);
}

static void mount_token(struct fakeapi *api, tree *pod)
{
    AUTO_FREE char *name = name_token_volume(api, pod);
    bool is_needed = false;
    ARRAY_EACH (list, container_lists) {
        TREE_ELEMENTS (container, tree_get(pod, *list)) {
            if (tree_find(tree_get(container, "volumeMounts"), "mountPath", TOKEN_FOLDER))
                continue;
            tree_append(
                container, "volumeMounts",
                tree_format("{'name':%s,'readOnly':true,'mountPath':%s}", name, TOKEN_FOLDER));
            is_needed = true;
        }
    }
    if (is_needed && !tree_find(tree_get(pod, "spec.volumes"), "name", name))
        tree_append(
            pod, "spec.volumes",
            tree_format("{'name':%s,'projected':{'sources':["
                        "{'serviceAccountToken':{'expirationSeconds':3607,'path':'token'}},"
                        "{'configMap':{'name':'kube-root-ca.crt',"
                        "'items':[{'key':'ca.crt','path':'ca.crt'}]}},"
                        "{'downwardAPI':{'items':[{'path':'namespace',"
                        "'fieldRef':{'apiVersion':'v1','fieldPath':'metadata.namespace'}}]}}],"
                        "'defaultMode':420}}",
                        name));
}

bool accounts_mutate(struct admission *admission)
{
    tree *pod = admission->object;
    if (!creates_pod(admission))
        return true;
    if (is_mirror(pod))
        return accounts_validate(admission);
    if (!*tree_string(pod, "spec.serviceAccountName")) {
        tree_set_string(pod, "spec.serviceAccountName", "default");
        tree_set_string(pod, "spec.serviceAccount", "default");
    }
    const struct object *account = find_account(admission);
    if (!account)
        return false;
    tree *wish = tree_get(pod, "spec.automountServiceAccountToken");
    if (wish ? tree_as_bool(wish)
             : !text_is(json_get(account->json, "automountServiceAccountToken"), "false"))
        mount_token(admission->request->api, pod);
    if (!tree_length(tree_get(pod, "spec.imagePullSecrets")))
        tree_set(pod, "spec.imagePullSecrets",
                 tree_parse(json_get(account->json, "imagePullSecrets")));
    return accounts_validate(admission);
}

/* The first secret at `path` of one of the elements that `allowed` lacks, or NULL. */
static const char *find_stranger(tree *elements, const char *path, struct text allowed)
{
    TREE_ELEMENTS (element, elements) {
        const char *name = tree_string(element, path);
        if (*name && !json_find(allowed, "name", name).size)
            return name;
    }
    return NULL;
}

/* A secret that the pod uses and the account does not list, or NULL. `account` may be absent. */
static const char *find_unlisted_secret(tree *pod, struct text account)
{
    struct text listed = json_get(account, "secrets");
    const char *name = find_stranger(tree_get(pod, "spec.volumes"), "secret.secretName", listed);
    ARRAY_EACH (list, container_lists) {
        TREE_ELEMENTS (container, tree_get(pod, *list)) {
            if (!name)
                name = find_stranger(tree_get(container, "env"), "valueFrom.secretKeyRef.name",
                                     listed);
            if (!name)
                name = find_stranger(tree_get(container, "envFrom"), "secretRef.name", listed);
        }
    }
    if (name)
        return name;
    return find_stranger(tree_get(pod, "spec.imagePullSecrets"), "name",
                         json_get(account, "imagePullSecrets"));
}

static bool check_mirror(const struct admission *admission)
{
    tree *pod = admission->object;
    if (*tree_string(pod, "spec.serviceAccountName"))
        return admission_forbid(admission, "a mirror pod may not reference service accounts");
    if (find_unlisted_secret(pod, NO_TEXT))
        return admission_forbid(admission, "a mirror pod may not reference secrets");
    TREE_ELEMENTS (volume, tree_get(pod, "spec.volumes"))
        TREE_ELEMENTS (source, tree_get(volume, "projected.sources"))
            if (tree_get(source, "serviceAccountToken"))
                return admission_forbid(
                    admission, "a mirror pod may not use ServiceAccountToken volume projections");
    return true;
}

bool accounts_validate(struct admission *admission)
{
    if (!creates_pod(admission))
        return true;
    if (is_mirror(admission->object))
        return check_mirror(admission);
    const struct object *account = find_account(admission);
    if (!account)
        return false;
    struct text enforces = json_member(json_get(account->metadata, "annotations"),
                                       TEXT("kubernetes.io/enforce-mountable-secrets"));
    const char *secret = text_in_list(json_word(enforces), "true,True,TRUE,t,T,1")
                             ? find_unlisted_secret(admission->object, account->json)
                             : NULL;
    if (!secret)
        return true;
    return admission_forbid(admission,
                            "secret \"%s\" is not allowed because service account %s does not "
                            "reference that secret",
                            secret, account->name);
}
