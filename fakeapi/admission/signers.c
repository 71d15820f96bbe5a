#include "fakeapi/admission/signers.h"

#include "fakeapi/auth/authorize.h"

static bool writes_to(const struct admission *admission, const char *subresource)
{
    const struct request *request = admission->request;
    return string_equal(request->endpoint->subresource, subresource) &&
           string_equal(request->resource->storage,
                        "certificatesigningrequests.certificates.k8s.io");
}

/* A permission names the signer, or all of its domain. */
static bool require(const struct admission *admission, const char *verb)
{
    struct request *request = admission->request;
    const char *signer = tree_string(admission->old, "spec.signerName");
    AUTO_FREE char *domain = string_format("%.*s/*", (int)strcspn(signer, "/"), signer);
    const char *names[] = {signer, domain};
    ARRAY_EACH (name, names) {
        struct access access = {.user = request->user,
                                .verb = verb,
                                .group = "certificates.k8s.io",
                                .resource = "signers",
                                .name = *name};
        if (auth_allows(request->api, &access, NULL))
            return true;
    }
    request->lacks_permission = true;
    return admission_forbid(admission, "user not permitted to %s requests with signerName \"%s\"",
                            verb, signer);
}

bool signers_validate_approval(struct admission *admission)
{
    return !writes_to(admission, "approval") || require(admission, "approve");
}

bool signers_validate_signing(struct admission *admission)
{
    if (!writes_to(admission, "status") ||
        tree_equal(tree_get(admission->object, "status"), tree_get(admission->old, "status")))
        return true;
    return require(admission, "sign");
}
