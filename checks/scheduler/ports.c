#include "checks/scheduler/ports.h"

#include "checks/scheduler/residents.h"

#define EVERY_ADDRESS "0.0.0.0"

struct port {
    int64_t number;
    struct text protocol, address;
    bool is_initial; /* it is an init container's, and releases differ about those */
};
typedef VECTOR(struct port) port_list;

static void add_ports(port_list *ports, struct text containers, bool is_initial)
{
    JSON_ELEMENTS (container, containers) {
        JSON_ELEMENTS (each, json_get(container.value, "ports")) {
            struct port port = {json_get_integer(each.value, "hostPort", 0),
                                json_get_word(each.value, "protocol"),
                                json_get_word(each.value, "hostIP"), is_initial};
            if (!port.protocol.size)
                port.protocol = TEXT("TCP");
            if (!port.address.size)
                port.address = TEXT(EVERY_ADDRESS);
            if (port.number > 0)
                VECTOR_PUSH(ports, port);
        }
    }
}

/* The caller frees the items. */
static port_list ports_of(struct text spec)
{
    port_list ports = {0};
    add_ports(&ports, json_get(spec, "containers"), false);
    add_ports(&ports, json_get(spec, "initContainers"), true);
    return ports;
}

static enum fit clash(const struct port *a, const struct port *b)
{
    if (a->number != b->number || !text_equal(a->protocol, b->protocol))
        return FIT_NO;
    bool is_shared = text_equal(a->address, b->address) || text_is(a->address, EVERY_ADDRESS) ||
                     text_is(b->address, EVERY_ADDRESS);
    /* An IPv6 address has many spellings, and may stand for all, or for none of IPv4's. */
    if (!text_equal(a->address, b->address) &&
        (text_contains(a->address, ":") || text_contains(b->address, ":")))
        return FIT_UNKNOWN;
    return fit_both(fit_if(is_shared), a->is_initial || b->is_initial ? FIT_UNKNOWN : FIT_YES);
}

static void *prepare(const struct applicant *applicant)
{
    port_list ports = ports_of(applicant->spec);
    if (!ports.items)
        return NULL;
    port_list *kept = NEW(port_list);
    *kept = ports;
    return kept;
}

static void release(void *ports)
{
    free(((port_list *)ports)->items);
    free(ports);
}

/* With FIT_YES, `*port` becomes the one of `wanted` that it has. */
static enum fit has_one_of(const struct object *pod, const port_list *wanted,
                           const struct port **port)
{
    if (!text_contains(pod->json, "\"hostPort\""))
        return FIT_NO;
    port_list taken = ports_of(pod->spec);
    enum fit fit = FIT_NO;
    VECTOR_EACH (one, wanted) {
        VECTOR_EACH (other, &taken) {
            fit = fit_either(fit, clash(one, other));
            if (clash(one, other) == FIT_YES)
                *port = one;
        }
    }
    free(taken.items);
    return fit;
}

static enum fit test(const struct applicant *applicant, const void *prepared,
                     const struct object *node, struct objection *objection)
{
    AUTO_RESIDENTS residents = {applicant->views, .beside = applicant->pod};
    residents_add_on(&residents, text_of(node->name));
    enum fit fit = FIT_YES;
    VECTOR_EACH (resident, &residents.list) {
        const struct port *port = NULL;
        if (has_one_of(resident->pod, prepared, &port) != FIT_NO)
            fit = FIT_UNKNOWN;
        if (port && resident->is_known)
            return objection_raise(objection, resident->pod,
                                   "pod %s has the host port %lld/%.*s there", resident->pod->key,
                                   (long long)port->number, TEXT_ARG(port->protocol));
    }
    return fit;
}

const struct rule host_ports_rule = {
    .doubt = "schedulers differ about whether two host ports clash",
    .prepare = prepare,
    .release = release,
    .test = test,
};
