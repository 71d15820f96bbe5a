#include "checks/scheduler/views.h"

#include "checks/scheduler/fingerprint.h"

struct views views_of_store(const struct judge *judge)
{
    nanoseconds now = fakeapi_clock(judge->api)->now;
    return (struct views){judge, VIEWS_STORE, now, now, now};
}

struct views views_shown(const struct judge *judge)
{
    struct views views = views_of_store(judge);
    views.kind = VIEWS_SHOWN;
    return views;
}

struct views views_between(const struct judge *judge, nanoseconds earliest, nanoseconds latest)
{
    return (struct views){judge, VIEWS_DECISION, judge_known_by(judge, earliest), earliest, latest};
}

bool views_of_bind(const struct judge *judge, const struct object *pod, const struct request *bind,
                   struct views *views)
{
    const struct seen_object *known = view_of(&judge->view, "pods", pod->key);
    struct text meant = json_get_word(buffer_text(&bind->body), "metadata.uid");
    if (!known || !known->latest || !text_equal(known->latest->uid, pod->uid) ||
        (meant.size && !text_equal(meant, pod->uid)) ||
        seen_object_first_shown(known) > bind->arrived)
        return false;
    *views = views_between(judge, seen_object_first_shown(known), bind->arrived);
    /* A refusal may leave the subject only when it has begun its next try. */
    nanoseconds refused = placement_decisions(placement_of(judge), pod).refused;
    if (refused >= 0 && refused <= bind->arrived) {
        views->known_by =
            MAX(views->known_by, lag_level_by(&judge->lag, refused - judge->options.grace));
        views->earliest = MAX(views->earliest, refused - judge->options.grace);
    }
    return true;
}

bool views_are_complete(const struct views *views)
{
    nanoseconds forgotten = placement_of(views->judge)->forgotten;
    return views->kind != VIEWS_DECISION || forgotten < 0 || forgotten <= views->known_by;
}

struct versions views_versions(const struct views *views, const char *collection, struct text key)
{
    const struct judge *judge = views->judge;
    const struct placement *placement = placement_of(judge);
    AUTO_FREE char *name = text_copy(key);
    struct versions versions = {.stored = store_find(fakeapi_store(judge->api), collection, name)};
    if (views->kind == VIEWS_STORE)
        return versions;
    /* A subject that does not ask for a collection answers for what it would have been shown. */
    if (!map_get(&placement->asked, text_of(collection)) &&
        text_in_list(text_of(collection), LOOKED_UP)) {
        versions.may_lack =
            versions.stored && placement_has_changed(placement, versions.stored, views->known_by);
        return versions;
    }
    const struct seen_object *known = view_of(&judge->view, collection, name);
    versions.may_lack = true;
    if (!known)
        return versions;
    const struct seen_version *oldest = seen_object_at(known, views->known_by);
    /* A subject may keep to some nodes, and then knows nothing of the others. */
    versions.may_lack = oldest->time > (oldest->is_initial ? views->latest : views->known_by) ||
                        (known->is_hidden && string_equal(collection, "nodes"));
    /* One that was shown to be gone may linger in a cache as it last was. */
    if (views->kind == VIEWS_DECISION && !oldest->object && oldest > known->history.items)
        oldest--;
    versions.next = oldest;
    versions.end = seen_object_last(known) + 1;
    return versions;
}

bool versions_next(struct versions *versions)
{
    if (!versions->has_begun) {
        versions->has_begun = true;
        versions->object = versions->stored;
        return true;
    }
    while (versions->next != versions->end) {
        versions->object = versions->next->object;
        versions->next++;
        if (versions->object != versions->stored)
            return true;
    }
    bool has_more = versions->may_lack;
    versions->may_lack = false;
    versions->object = NULL;
    return has_more;
}

enum fit views_have(const struct views *views, const char *collection, struct text key)
{
    struct opinions opinions = {0};
    VERSIONS_EACH (each, views, collection, key)
        opinions_add(&opinions, fit_if(each.object));
    return opinions_sum(opinions);
}

enum fit views_select(const struct views *views, const struct term *term, const struct object *pod)
{
    enum fit fit = term_selects(term, identity_of(pod), NO_TEXT);
    if (fit != FIT_UNKNOWN || !term_reads_namespaces(term))
        return fit;
    struct opinions opinions = {0};
    VERSIONS_EACH (each, views, "namespaces", text_of(pod->namespace))
        opinions_add(&opinions, term_selects(term, identity_of(pod),
                                             each.object ? each.object->json : NO_TEXT));
    return opinions_sum(opinions);
}
