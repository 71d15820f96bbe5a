#include "checks/scheduler/anti_affinity.h"

#include "checks/scheduler/nodes.h"
#include "checks/scheduler/tally.h"

/* Pods that keep the applicant out of their domains. */
struct exclusion {
    struct tally pods;
    bool is_own; /* by a term of the applicant's, and not of theirs */
};
typedef VECTOR(struct exclusion) exclusion_list;

/* The API does not say whether a pod that is on its way out still counts. */
static enum fit presence_of(const struct resident *resident)
{
    return resident->is_known && !resident->is_terminating ? FIT_YES : FIT_UNKNOWN;
}

static struct tally *add_exclusion(exclusion_list *all, const struct term *term, bool is_own)
{
    VECTOR_PUSH(all, (struct exclusion){{.key = term->topology_key}, is_own});
    return &all->items[all->count - 1].pods;
}

/* The set of the nodes in the only node's domain; NULL if any node may be asked about. */
static const struct map *neighbourhood(const struct applicant *applicant, const struct term *term)
{
    const struct judge *judge = applicant->views->judge;
    if (!applicant->only_node || !term->topology_key.size)
        return NULL;
    struct text value = json_member(applicant->only_node->labels, term->topology_key);
    return census_domain(census_of(judge), store_collection(fakeapi_store(judge->api), "nodes"),
                         term->topology_key, value);
}

static void add_own(const struct applicant *applicant, struct text json, exclusion_list *all)
{
    const struct views *views = applicant->views;
    SCOPED(term_free)
    struct term term =
        term_read(TERM_AFFINITY, json, identity_of(applicant->pod), applicant->minor);
    struct tally *pods = add_exclusion(all, &term, true);
    AUTO_RESIDENTS residents = {views, applicant->pod, .within = neighbourhood(applicant, &term)};
    residents_add_for(&residents, &term);
    VECTOR_EACH (resident, &residents.list)
        tally_add(pods, views, resident,
                  fit_both(presence_of(resident), resident_matches(views, resident, &term)));
}

static void add_repeller(const struct applicant *applicant, const struct repeller *repeller,
                         exclusion_list *all)
{
    const struct views *views = applicant->views;
    enum fit is_aimed = views_select(views, &repeller->term, applicant->pod);
    if (is_aimed == FIT_NO)
        return;
    AUTO_RESIDENTS residents = {views, applicant->pod,
                                .within = neighbourhood(applicant, &repeller->term)};
    residents_add_group(&residents, &repeller->pods);
    struct tally *pods = add_exclusion(all, &repeller->term, false);
    VECTOR_EACH (resident, &residents.list)
        tally_add(pods, views, resident, fit_both(presence_of(resident), is_aimed));
}

static void add_outdated(const struct applicant *applicant, exclusion_list *all)
{
    const struct views *views = applicant->views;
    AUTO_RESIDENTS residents = {views, .beside = applicant->pod};
    residents_add_outdated(&residents);
    VECTOR_EACH (resident, &residents.list) {
        struct text spec = resident->is_repeat ? NO_TEXT : resident->pod->spec;
        JSON_ELEMENTS (each, json_get(spec, "affinity.podAntiAffinity." REQUIRED)) {
            SCOPED(term_free)
            struct term term =
                term_read(TERM_AFFINITY, each.value, identity_of(resident->pod), applicant->minor);
            if (views_select(views, &term, applicant->pod) != FIT_NO)
                tally_add(add_exclusion(all, &term, false), views, resident, FIT_UNKNOWN);
        }
    }
}

static void *prepare(const struct applicant *applicant)
{
    exclusion_list all = {0};
    JSON_ELEMENTS (term, json_get(applicant->spec, "affinity.podAntiAffinity." REQUIRED))
        add_own(applicant, term.value, &all);
    repeller_list repellers =
        census_repellers(census_of(applicant->views->judge), applicant->pod->labels);
    VECTOR_EACH (repeller, &repellers)
        add_repeller(applicant, *repeller, &all);
    free(repellers.items);
    add_outdated(applicant, &all);
    if (!all.items)
        return NULL;
    exclusion_list *kept = NEW(exclusion_list);
    *kept = all;
    return kept;
}

static void release(void *prepared)
{
    exclusion_list *all = prepared;
    VECTOR_EACH (exclusion, all)
        tally_free(&exclusion->pods);
    free(all->items);
    free(all);
}

static enum fit test(UNUSED const struct applicant *applicant, const void *prepared,
                     const struct object *node, struct objection *objection)
{
    enum fit fit = FIT_YES;
    VECTOR_EACH (each, (const exclusion_list *)prepared) {
        struct text domain = tally_domain_of(&each->pods, node);
        struct domain_count there = tally_get(&each->pods, domain);
        if (there.witness)
            return objection_raise(objection, there.witness, "pod %s is in %.*s=%.*s, and %s",
                                   there.witness->key, TEXT_ARG(each->pods.key), TEXT_ARG(domain),
                                   each->is_own ? "the new pod's anti-affinity selects it"
                                                : "its anti-affinity selects the new pod");
        if (there.most)
            fit = FIT_UNKNOWN;
    }
    return fit;
}

const struct rule anti_affinity_rule = {
    .doubt = "schedulers differ about which pods an anti-affinity keeps apart",
    .prepare = prepare,
    .release = release,
    .test = test,
};
