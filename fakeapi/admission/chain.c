#include "fakeapi/admission/chain.h"

#include "fakeapi/admission/accounts.h"
#include "fakeapi/admission/pod_security.h"
#include "fakeapi/admission/policies.h"
#include "fakeapi/admission/quota.h"
#include "fakeapi/admission/signers.h"
#include "fakeapi/admission/taints.h"
#include "fakeapi/admission/webhooks.h"
#include "fakeapi/auth/writes.h"
#include "fakeapi/resources/cluster.h"
#include "fakeapi/resources/rules.h"
#include <assert.h>

/* Returns true to let the write pass. It returns false when it has put a refusal into the answer,
 * or has made the request wait: then it is called again afterwards. */
typedef bool plugin_function(struct admission *admission);

struct plugin {
    const char *name;          /* upstream's */
    plugin_function *mutate;   /* before the server's own rules and validation; perhaps twice */
    plugin_function *validate; /* after them. It must not change the objects. */
    bool is_unavoidable;       /* even a request that `skips_admission` meets it */
};

static bool admit_to_namespace(struct admission *admission)
{
    struct request *request = admission->request;
    if (admission->operation != OPERATION_CREATE || *request->endpoint->subresource ||
        !resource_allows(request->endpoint, "get"))
        return true;
    const char *name = admission_name(admission);
    return namespace_admits(request,
                            *name ? name : tree_string(admission->object, "metadata.generateName"));
}

static bool admit_by_resource(struct admission *admission)
{
    struct request *request = admission->request;
    if (!admission->object || *request->endpoint->subresource)
        return true;
    rule_prepare *admit = rules_of(request).admit;
    return !admit || admit(request, admission->object, admission->old);
}

static bool check_permissions(struct admission *admission)
{
    struct request *request = admission->request;
    return !admission->object || *request->endpoint->subresource ||
           auth_check_write(request, admission->object, admission->old);
}

/* The order is that of AllOrderedPlugins, in Kubernetes' pkg/kubeapiserver/options/plugins.go. */
static const struct plugin plugins[] = {
    {"NamespaceLifecycle", .mutate = admit_to_namespace, .is_unavoidable = true},
    /* It stands for all those in resources/admission.c, which are each for one resource. */
    {"LimitRanger", .mutate = admit_by_resource, .is_unavoidable = true},
    /* Upstream's validation does this, by --allow-privileged. */
    {"Privileged", .validate = pod_security_check_privileged},
    {"ServiceAccount", .mutate = accounts_mutate, .validate = accounts_validate},
    {"TaintNodesByCondition", .mutate = taints_mutate},
    {"PodSecurity", .validate = pod_security_validate},
    {"CertificateApproval", .validate = signers_validate_approval},
    {"CertificateSigning", .validate = signers_validate_signing},
    {"MutatingAdmissionWebhook", .mutate = webhooks_mutate},
    {"ValidatingAdmissionPolicy", .validate = policies_validate},
    {"ValidatingAdmissionWebhook", .validate = webhooks_validate},
    {"ResourceQuota", .validate = quota_validate},
    /* Upstream's storage does this, once the mutating plugins have run. */
    {"RBAC", .mutate = check_permissions, .is_unavoidable = true},
};

static bool run_round(struct admission *admission, bool is_mutating)
{
    struct request *request = admission->request;
    for (; admission->next_plugin < COUNT(plugins); admission->next_plugin++) {
        const struct plugin *plugin = &plugins[admission->next_plugin];
        plugin_function *function = is_mutating ? plugin->mutate : plugin->validate;
        if (!function ||
            (!plugin->is_unavoidable &&
             (request->skips_admission || !fakeapi_runs_plugin(request->api, plugin->name))))
            continue;
        if (!function(admission)) {
            assert(request->answer.code || request->awaited);
            return false;
        }
    }
    admission->next_plugin = 0;
    return true;
}

bool admission_mutate(struct admission *admission)
{
    assert(admission->request->phase == PHASE_MUTATE);
    if (!run_round(admission, true))
        return false;
    if (admission->is_second_round || !admission->wants_second_round)
        return true;
    admission->is_second_round = true;
    return run_round(admission, true);
}

bool admission_validate(struct admission *admission)
{
    assert(admission->request->phase == PHASE_VALIDATE);
    return run_round(admission, false);
}

void admission_free(struct admission *admission)
{
    webhook_round_free(admission->mutating);
    webhook_round_free(admission->validating);
    tree_release(admission->object);
    tree_release(admission->old);
    free(admission->given_name);
}
