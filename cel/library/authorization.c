/* `authorizer.group('').resource('pods').check('get').allowed()`. Each step gives a fuller
 * `struct cel_access`, and the run's owner answers it. */
#include "cel/library/overload.h"
#include "common/kube/names.h"

#include <assert.h>

/* The receiver, with the argument in the member at the offset that the variant is. */
static struct cel_access extended(const struct cel_call *call)
{
    struct cel_access access = *(const struct cel_access *)call->args[0].opaque;
    memcpy((char *)&access + call->variant, &call->args[1].text, sizeof(struct text));
    return access;
}

static struct cel_value step(const struct cel_call *call, enum cel_kind kind)
{
    struct cel_access access = extended(call);
    return cel_opaque(call->run, kind, &access, sizeof access);
}

static struct cel_value path(const struct cel_call *call)
{
    if (!text_trim(call->args[1].text).size)
        return cel_error(call->run, "path must not be empty");
    return step(call, CEL_PATH_CHECK);
}

static struct cel_value group(const struct cel_call *call)
{
    return step(call, CEL_GROUP_CHECK);
}

static struct cel_value narrow(const struct cel_call *call)
{
    return step(call, CEL_RESOURCE_CHECK);
}

static struct cel_value resource(const struct cel_call *call)
{
    if (!text_trim(call->args[1].text).size)
        return cel_error(call->run, "resource must not be empty");
    return narrow(call);
}

static struct cel_value service_account(const struct cel_call *call)
{
    struct cel_access access = {.account_namespace = call->args[1].text,
                                .account = call->args[2].text};
    if (!name_is_dns_subdomain(access.account))
        return cel_error(call->run, "Invalid service account name");
    if (!name_is_dns_label(access.account_namespace))
        return cel_error(call->run, "Invalid service account namespace");
    return cel_opaque(call->run, CEL_AUTHORIZER, &access, sizeof access);
}

static struct cel_value check(const struct cel_call *call)
{
    assert(call->run->authorize);
    struct cel_access access = extended(call);
    if (access.path.data && !text_trim(access.verb).size)
        return cel_error(call->run, "must specify an HTTP request verb");
    struct cel_decision decision = call->run->authorize(call->run, &access);
    return cel_opaque(call->run, CEL_DECISION, &decision, sizeof decision);
}

enum { ALLOWED, REASON, ERRORED, ERROR };

static struct cel_value of_decision(const struct cel_call *call)
{
    const struct cel_decision *decision = call->args[0].opaque;
    const struct cel_value parts[] = {[ALLOWED] = cel_bool(decision->is_allowed),
                                      [REASON] = cel_string(text_of(decision->reason)),
                                      [ERRORED] = cel_bool(decision->error),
                                      [ERROR] = cel_string(text_of(decision->error))};
    return parts[call->variant];
}

#define SETS(member) .variant = offsetof(struct cel_access, member)
#define NARROWS "ResourceCheck.(string)ResourceCheck", .run = narrow

const struct cel_overload cel_authorization[] = {
    {"serviceAccount", "Authorizer.(string,string)Authorizer", .run = service_account},
    {"path", "Authorizer.(string)PathCheck", .run = path, SETS(path)},
    {"group", "Authorizer.(string)GroupCheck", .run = group, SETS(group)},
    {"resource", "GroupCheck.(string)ResourceCheck", .run = resource, SETS(resource)},
    {"subresource", NARROWS, SETS(subresource)},
    {"namespace", NARROWS, SETS(namespace)},
    {"name", NARROWS, SETS(name)},
    {"fieldSelector", NARROWS, SETS(field_selector), .price = PRICE_SELECTOR, .since = 31},
    {"labelSelector", NARROWS, SETS(label_selector), .price = PRICE_SELECTOR, .since = 31},
    {"check", "T.(string)Decision", "PathCheck,ResourceCheck", check, SETS(verb),
     .price = PRICE_AUTHORIZE},
    {"allowed", "Decision.()bool", .run = of_decision, .variant = ALLOWED},
    {"reason", "Decision.()string", .run = of_decision, .variant = REASON},
    {"errored", "Decision.()bool", .run = of_decision, .variant = ERRORED},
    {"error", "Decision.()string", .run = of_decision, .variant = ERROR},
    {0},
};
