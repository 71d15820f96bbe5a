#include "checks/scheduler/spread.h"

#include "checks/scheduler/nodes.h"
#include "checks/scheduler/tally.h"

/* The releases from which kube-scheduler reads these by default. */
enum { SPREAD_SINCE = 18, POLICIES_SINCE = 26, MIN_DOMAINS_SINCE = 27 };

/* All that decides which nodes a pod is spread over. */
static const char *const deciding_fields[] = {"nodeSelector", ("affinity.nodeAffinity." REQUIRED),
                                              "tolerations"};

struct constraint {
    struct term term;
    struct tally pods;
    int64_t max_skew;
    enum fit selects_own;
    /* Bounds of the count in the emptiest domain. */
    int64_t floor_least, floor_most;
    char *emptiest; /* the domain that gave `floor_most`; NULL if too few domains did */
};
typedef VECTOR(struct constraint) constraint_list;

static bool is_hard(struct text constraint)
{
    return !text_is(json_get_word(constraint, "whenUnsatisfiable"), "ScheduleAnyway");
}

/* Which nodes count */

/* `outcome` is what the policy decides if it is `Honor`. */
static enum fit by_policy(const struct applicant *applicant, struct text policy,
                          bool honours_by_default, enum fit outcome)
{
    enum fit by_default = honours_by_default ? outcome : FIT_YES;
    if (!policy.size)
        return by_default;
    enum fit chosen = text_is(policy, "Honor") ? outcome : FIT_YES;
    return applicant->minor >= POLICIES_SINCE ? chosen : fit_agree(chosen, by_default);
}

static enum fit is_eligible(const struct applicant *applicant, const struct term *term,
                            const struct object *node)
{
    if (!node || !json_member(node->labels, term->topology_key).size)
        return FIT_NO;
    struct text spec = applicant->spec, unused;
    struct text required = json_get(spec, "affinity.nodeAffinity." REQUIRED);
    struct text taints_policy = json_get_word(term->json, "nodeTaintsPolicy");
    enum fit selected = fit_both(node_selector_allows(spec, node->json, &unused),
                                 node_affinity_allows(required, node->json, applicant->minor));
    enum fit fit =
        by_policy(applicant, json_get_word(term->json, "nodeAffinityPolicy"), true, selected);
    if (taints_policy.size) {
        enum fit uncordoned = fit_either(node_cordon_allows(spec, node->json), FIT_UNKNOWN);
        enum fit tolerated = fit_both(node_taints_allow(spec, node->json, &unused), uncordoned);
        fit = fit_both(fit, by_policy(applicant, taints_policy, false, tolerated));
    }
    /* kube-scheduler leaves out a node that lacks the key of any constraint. */
    JSON_ELEMENTS (other, json_get(spec, "topologySpreadConstraints"))
        if (!json_member(node->labels, json_get_word(other.value, "topologyKey")).size &&
            is_hard(other.value))
            fit = fit_both(fit, FIT_UNKNOWN);
    return fit;
}

/* Sets of the domains that surely count and that may; and the nodes that surely do, each to its
 * entry among the first. */
struct layout {
    struct map *nodes, *sure_domains, *domains;
};

static void lay_out_node(const struct applicant *applicant, const struct constraint *constraint,
                         struct text name, struct layout layout)
{
    struct text sure = NO_TEXT;
    bool is_sure = true;
    VERSIONS_EACH (node, applicant->views, "nodes", name) {
        enum fit fit = is_eligible(applicant, &constraint->term, node.object);
        struct text domain = tally_domain_of(&constraint->pods, node.object);
        if (fit != FIT_NO)
            map_put(layout.domains, domain, layout.domains);
        is_sure &= fit == FIT_YES && (!sure.data || text_equal(sure, domain));
        sure = domain;
    }
    if (is_sure) {
        struct map_entry *domain = map_slot(layout.sure_domains, sure);
        domain->value = domain;
        map_put(layout.nodes, name, domain);
    }
}

static void lay_out(const struct applicant *applicant, const struct constraint *constraint,
                    struct layout layout)
{
    const struct judge *judge = applicant->views->judge;
    struct collection *nodes = store_collection(fakeapi_store(judge->api), "nodes");
    STORE_EACH (each, nodes)
        if (each.object)
            lay_out_node(applicant, constraint, each.key, layout);
    if (applicant->views->kind != VIEWS_STORE)
        MAP_EACH (entry, view_names(&judge->view, "nodes"))
            if (!store_get(nodes, entry->key.data))
                lay_out_node(applicant, constraint, entry->key, layout);
}

/* That of the store is worked out once for all pods that are spread over the same nodes. */
static struct layout stored_layout(const struct applicant *applicant,
                                   const struct constraint *constraint)
{
    static const char *const fields[] = {"topologyKey", "nodeAffinityPolicy", "nodeTaintsPolicy"};
    struct census *census = census_of(applicant->views->judge);
    AUTO_BUFFER name = {0};
    ARRAY_EACH (field, deciding_fields)
        buffer_printf(&name, "%.*s\n", TEXT_ARG(json_get(applicant->spec, *field)));
    ARRAY_EACH (field, fields)
        buffer_printf(&name, "%.*s\n", TEXT_ARG(json_get(constraint->term.json, *field)));
    JSON_ELEMENTS (other, json_get(applicant->spec, "topologySpreadConstraints"))
        if (is_hard(other.value))
            buffer_append(&name, json_get(other.value, "topologyKey"));
    struct layout layout;
    struct map **sets[] = {&layout.nodes, &layout.sure_domains, &layout.domains};
    ARRAY_EACH (set, sets) {
        buffer_put(&name, '\n');
        **set = census_node_memo(census, buffer_text(&name));
    }
    if (!layout.domains->count)
        lay_out(applicant, constraint, layout);
    return layout;
}

/* Which pods count */

/* Binds overtake each other, so another pod may have been placed after this one. If it is spread in
 * the same way, that makes no difference: whichever came last should have gone elsewhere. */
static bool is_twin(const struct applicant *applicant, const struct term *term,
                    const struct object *other)
{
    struct text spec = other->spec;
    ARRAY_EACH (field, deciding_fields)
        if (!text_equal(json_get(spec, *field), json_get(applicant->spec, *field)))
            return false;
    JSON_ELEMENTS (key, json_get(term->json, "matchLabelKeys"))
        if (!text_equal(json_member(other->labels, json_word(key.value)),
                        json_member(applicant->pod->labels, json_word(key.value))))
            return false;
    return text_equal(json_get(spec, "topologySpreadConstraints"),
                      json_get(applicant->spec, "topologySpreadConstraints"));
}

/* Releases differ about a pod whose node does not count, in a domain that does. */
static void count_pods(const struct applicant *applicant, struct constraint *constraint,
                       struct layout layout)
{
    const struct views *views = applicant->views;
    AUTO_RESIDENTS residents = {views, .beside = applicant->pod};
    residents_add_for(&residents, &constraint->term);
    VECTOR_EACH (resident, &residents.list) {
        enum fit counts = resident_matches(views, resident, &constraint->term);
        const struct map_entry *domain = map_get(layout.nodes, resident->node);
        if (counts == FIT_YES && domain && resident->is_known && !resident->is_terminating &&
            (resident->is_earlier ||
             is_twin(applicant, &constraint->term, resident->first->object)))
            tally_add_sure(&constraint->pods, domain->key, resident->pod);
        else
            tally_add(&constraint->pods, views, resident, fit_both(counts, FIT_UNKNOWN));
    }
}

static void find_floor(const struct applicant *applicant, struct constraint *constraint,
                       struct layout layout)
{
    /* No count comes near it, and no sum with it overflows. */
    const int64_t unbounded = INT32_MAX;
    constraint->floor_least = constraint->floor_most = unbounded;
    MAP_EACH (domain, layout.domains) {
        struct domain_count count = tally_get(&constraint->pods, domain->key);
        constraint->floor_least = MIN(constraint->floor_least, count.least);
        if (count.most < constraint->floor_most && map_get(layout.sure_domains, domain->key)) {
            constraint->floor_most = count.most;
            string_replace(&constraint->emptiest, text_copy(domain->key));
        }
        if (!constraint->floor_most)
            return;
    }
    int64_t needed = json_get_integer(constraint->term.json, "minDomains", 1);
    if ((int64_t)layout.sure_domains->count < needed)
        constraint->floor_least = 0;
    if (needed > 1 && (int64_t)layout.domains->count < needed &&
        applicant->minor >= MIN_DOMAINS_SINCE) {
        constraint->floor_most = 0;
        string_replace(&constraint->emptiest, NULL);
    }
}

static struct constraint weigh(const struct applicant *applicant, struct text json)
{
    struct term term = term_read(TERM_SPREAD, json, identity_of(applicant->pod), applicant->minor);
    struct constraint constraint = {term,
                                    {.key = term.topology_key},
                                    json_get_integer(json, "maxSkew", 1),
                                    .selects_own =
                                        views_select(applicant->views, &term, applicant->pod)};
    struct map sets[3] = {0};
    struct layout layout = {&sets[0], &sets[1], &sets[2]};
    if (applicant->views->kind == VIEWS_STORE)
        layout = stored_layout(applicant, &constraint);
    else
        lay_out(applicant, &constraint, layout);
    count_pods(applicant, &constraint, layout);
    find_floor(applicant, &constraint, layout);
    ARRAY_EACH (set, sets)
        map_clear(set, NULL);
    return constraint;
}

static void *prepare(const struct applicant *applicant)
{
    constraint_list *all = NULL;
    JSON_ELEMENTS (each, json_get(applicant->spec, "topologySpreadConstraints")) {
        if (!is_hard(each.value))
            continue;
        if (!all)
            all = NEW(constraint_list);
        VECTOR_PUSH(all, weigh(applicant, each.value));
    }
    return all;
}

static void release(void *prepared)
{
    constraint_list *all = prepared;
    VECTOR_EACH (constraint, all) {
        term_free(&constraint->term);
        tally_free(&constraint->pods);
        free(constraint->emptiest);
    }
    free(all->items);
    free(all);
}

static enum fit object(struct objection *objection, const struct constraint *constraint,
                       struct text domain, int64_t count)
{
    if (!objection)
        return FIT_NO;
    struct text key = constraint->pods.key;
    AUTO_FREE char *labels = term_describe(&constraint->term);
    AUTO_FREE char *floor =
        constraint->emptiest
            ? string_format("%.*s=%s has %lld", TEXT_ARG(key), constraint->emptiest,
                            (long long)constraint->floor_most)
            : string_copy("there are fewer domains than minDomains");
    return objection_raise(
        objection, tally_get(&constraint->pods, domain).witness,
        "that makes %lld pods with %s in %.*s=%.*s, while %s and maxSkew is %lld", (long long)count,
        labels, TEXT_ARG(key), TEXT_ARG(domain), floor, (long long)constraint->max_skew);
}

static enum fit test(UNUSED const struct applicant *applicant, const void *prepared,
                     const struct object *node, struct objection *objection)
{
    enum fit fit = FIT_YES;
    VECTOR_EACH (each, (const constraint_list *)prepared) {
        struct text domain = tally_domain_of(&each->pods, node);
        if (!domain.data && each->pods.key.size)
            return objection_raise(objection, NULL,
                                   "it is spread by %.*s, and the node has no such label",
                                   TEXT_ARG(each->pods.key));
        struct domain_count there = tally_get(&each->pods, domain);
        int64_t least = there.least + (each->selects_own == FIT_YES);
        if (least - each->floor_most > each->max_skew)
            return object(objection, each, domain, least);
        if (each->term.is_unclear ||
            there.most + (each->selects_own != FIT_NO) - each->floor_least > each->max_skew)
            fit = FIT_UNKNOWN;
    }
    return fit;
}

const struct rule spread_rule = {
    .since = SPREAD_SINCE,
    .doubt = "schedulers differ about which pods and nodes a spread constraint counts",
    .needs_every_pod = true,
    .prepare = prepare,
    .release = release,
    .test = test,
};
