/* The API asks for a pod that matches each term. kube-scheduler has long asked for pods that match
 * all terms at once. So it takes one of the second sort for a yes, and none of the first for a no.
 */
#include "checks/scheduler/pod_affinity.h"

#include "checks/scheduler/nodes.h"
#include "checks/scheduler/tally.h"

struct attraction {
    struct term term;
    struct tally pods;
    enum fit selects_own; /* the pod that has it */
};
typedef VECTOR(struct attraction) attraction_list;

static void count_pods(const struct applicant *applicant, const attraction_list *all,
                       struct attraction *attraction)
{
    const struct views *views = applicant->views;
    AUTO_RESIDENTS residents = {views, .beside = applicant->pod};
    residents_add_for(&residents, &attraction->term);
    VECTOR_EACH (resident, &residents.list) {
        enum fit counts = resident_matches(views, resident, &attraction->term);
        if (counts == FIT_YES && (!resident->is_earlier || resident->is_terminating))
            counts = FIT_UNKNOWN;
        VECTOR_EACH (other, all)
            if (counts == FIT_YES && other != attraction &&
                resident_matches(views, resident, &other->term) != FIT_YES)
                counts = FIT_UNKNOWN;
        tally_add(&attraction->pods, views, resident, counts);
    }
}

static void *prepare(const struct applicant *applicant)
{
    struct text terms = json_get(applicant->spec, "affinity.podAffinity." REQUIRED);
    if (json_is_empty(terms))
        return NULL;
    attraction_list *all = NEW(attraction_list);
    JSON_ELEMENTS (each, terms) {
        struct term term =
            term_read(TERM_AFFINITY, each.value, identity_of(applicant->pod), applicant->minor);
        VECTOR_PUSH(all,
                    (struct attraction){term,
                                        {.key = term.topology_key},
                                        views_select(applicant->views, &term, applicant->pod)});
    }
    VECTOR_EACH (attraction, all)
        count_pods(applicant, all, attraction);
    return all;
}

static void release(void *prepared)
{
    attraction_list *all = prepared;
    VECTOR_EACH (attraction, all) {
        term_free(&attraction->term);
        tally_free(&attraction->pods);
    }
    free(all->items);
    free(all);
}

static enum fit object(struct objection *objection, const struct attraction *attraction,
                       struct text domain)
{
    if (!objection)
        return FIT_NO;
    AUTO_FREE char *wanted = term_describe(&attraction->term);
    struct text key = attraction->term.topology_key;
    const struct object *elsewhere = attraction->pods.in_all.witness;
    if (!domain.data)
        return objection_raise(
            objection, elsewhere,
            "its affinity needs a pod with %s in the same %.*s, and the node has no such label",
            wanted, TEXT_ARG(key));
    return objection_raise(objection, elsewhere,
                           "its affinity needs a pod with %s in %.*s=%.*s, and there is none",
                           wanted, TEXT_ARG(key), TEXT_ARG(domain));
}

/* The first of some pods that are drawn to each other may go anywhere, or none could start. */
static enum fit test(UNUSED const struct applicant *applicant, const void *prepared,
                     const struct object *node, struct objection *objection)
{
    const attraction_list *all = prepared;
    bool has_company = true, is_first = true;
    VECTOR_EACH (each, all) {
        struct text domain = tally_domain_of(&each->pods, node);
        struct domain_count there = tally_get(&each->pods, domain);
        bool may_be_first = each->selects_own != FIT_NO && !each->pods.in_all.least;
        if (!there.most && !may_be_first)
            return object(objection, each, domain);
        has_company &= there.least && !each->pods.anywhere;
        is_first &= each->selects_own == FIT_YES && !each->pods.in_all.most && domain.data;
    }
    return has_company || is_first ? FIT_YES : FIT_UNKNOWN;
}

const struct rule pod_affinity_rule = {
    .doubt = "schedulers differ about which pods satisfy the pod's affinity",
    .needs_every_pod = true,
    .prepare = prepare,
    .release = release,
    .test = test,
};
