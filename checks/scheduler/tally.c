#include "checks/scheduler/tally.h"

void tally_free(struct tally *tally)
{
    map_clear(&tally->domains, free);
}

struct text tally_domain_of(const struct tally *tally, const struct object *node)
{
    return node ? json_word(json_member(node->labels, tally->key)) : NO_TEXT;
}

static struct domain_count *count_of(struct tally *tally, struct text domain)
{
    struct map_entry *slot = map_slot(&tally->domains, domain);
    if (!slot->value)
        slot->value = NEW(struct domain_count);
    return slot->value;
}

static void add_least(struct tally *tally, struct domain_count *count, const struct object *pod)
{
    struct domain_count *sums[] = {count, &tally->in_all};
    ARRAY_EACH (sum, sums) {
        (*sum)->least++;
        (*sum)->witness = pod;
    }
}

void tally_add_sure(struct tally *tally, struct text domain, const struct object *pod)
{
    struct domain_count *count = count_of(tally, domain);
    count->most++;
    tally->in_all.most++;
    add_least(tally, count, pod);
}

void tally_add(struct tally *tally, const struct views *views, const struct resident *resident,
               enum fit counts)
{
    if (counts == FIT_NO || resident->is_repeat)
        return;
    tally->in_all.most++;
    if (!resident->node.size || !tally->key.size) {
        tally->anywhere++;
        return;
    }
    struct text last = NO_TEXT;
    int changes = 0;
    bool has_node = false;
    VERSIONS_EACH (node, views, "nodes", resident->node) {
        struct text domain = tally_domain_of(tally, node.object);
        has_node |= node.object != NULL;
        if (!domain.data) {
            counts = FIT_UNKNOWN;
        } else if (!last.data || !text_equal(domain, last)) {
            count_of(tally, domain)->most++;
            last = domain;
            changes++;
        }
    }
    /* Its node is gone, so its domain is not known. kube-scheduler 1.9 then refuses every node. */
    tally->anywhere += !has_node;
    if (counts == FIT_YES && changes == 1)
        add_least(tally, count_of(tally, last), resident->pod);
}

struct domain_count tally_get(const struct tally *tally, struct text domain)
{
    const struct domain_count *found = domain.data ? map_get(&tally->domains, domain) : NULL;
    struct domain_count count = found ? *found : (struct domain_count){0};
    if (domain.data || !tally->key.size)
        count.most += tally->anywhere;
    return count;
}
