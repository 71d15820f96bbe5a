#include "fakeapi/admission/webhooks.h"

#include "fakeapi/admission/match.h"
#include "fakeapi/admission/review.h"
#include "fakeapi/admission/versions.h"

/* How one webhook stands with the write. */
struct turn {
    struct review review;
    bool has_seen_it; /* in the first round, and it asks to be called again after a change */
    bool is_owed;     /* there has been such a change */
};

struct webhook_round {
    struct webhook_list *list; /* as it was when the round began */
    struct turn *turns;        /* one for each of those */
    size_t next;
    tree *patched;    /* what the last call has made, until it is in the request's version */
    tree *last_shown; /* the object as the first round has left it */
};

void webhook_round_free(struct webhook_round *round)
{
    if (!round)
        return;
    for (size_t i = 0; i < round->list->all.count; i++)
        review_free(&round->turns[i].review);
    free(round->turns);
    webhook_list_release(round->list);
    tree_release(round->patched);
    tree_release(round->last_shown);
    free(round);
}

/* The one in `*slot`, which is begun if need be. NULL if no webhook can be for the write. */
static struct webhook_round *round_of(struct admission *admission, struct webhook_round **slot,
                                      enum webhook_type type)
{
    if (*slot)
        return *slot;
    if (match_is_exempt(admission))
        return NULL;
    struct webhook_list *list = webhooks_of(admission->request->api, type);
    if (!list->all.count)
        return NULL;
    *slot = NEW(struct webhook_round);
    (*slot)->list = webhook_list_retain(list);
    (*slot)->turns = memory_allocate(list->all.count * sizeof(struct turn));
    return *slot;
}

static void note_change(struct webhook_round *round)
{
    for (size_t i = 0; i < round->list->all.count; i++)
        round->turns[i].is_owed |= round->turns[i].has_seen_it;
}

/* Takes the next webhook's turn as far as it can go, and returns whether it is over. */
static bool take_turn(struct admission *admission, struct webhook_round *round)
{
    struct turn *turn = &round->turns[round->next];
    struct review *review = &turn->review;
    if (!review->exchange) {
        review->webhook = &round->list->all.items[round->next];
        if (admission->is_second_round && !turn->is_owed)
            return true;
        if (!review_prepare(review, admission))
            return false;
        if (review->as)
            review_send(review, admission);
        return !review->as;
    }
    if (!round->patched && !review_read(review, admission, &round->patched))
        return false;
    if (round->patched) {
        if (!versions_adopt(admission, round->patched, review->as))
            return false;
        tree_release(round->patched);
        round->patched = NULL;
        note_change(round);
        admission->wants_second_round = true;
    }
    turn->has_seen_it = review->webhook->wants_second_round;
    return true;
}

bool webhooks_mutate(struct admission *admission)
{
    struct webhook_round *round = round_of(admission, &admission->mutating, WEBHOOK_MUTATING);
    if (!round)
        return true;
    /* A built-in plugin has changed it in the second round. */
    if (round->last_shown && !tree_equal(round->last_shown, admission->object))
        note_change(round);
    tree_release(round->last_shown);
    round->last_shown = NULL;
    bool has_been_seen = false;
    for (; round->next < round->list->all.count; round->next++) {
        if (!take_turn(admission, round))
            return false;
        review_free(&round->turns[round->next].review);
    }
    round->next = 0;
    for (size_t i = 0; i < round->list->all.count; i++)
        has_been_seen |= round->turns[i].has_seen_it;
    if (has_been_seen && admission->wants_second_round && !admission->is_second_round)
        round->last_shown = tree_copy(admission->object);
    return true;
}

/* Those that were not sent come last. */
static int compare_endings(const void *left, const void *right)
{
    const struct webhook_exchange *a = ((const struct turn *)left)->review.exchange,
                                  *b = ((const struct turn *)right)->review.exchange;
    uint64_t first = a ? exchange_reply(a)->order : UINT64_MAX,
             second = b ? exchange_reply(b)->order : UINT64_MAX;
    return (first > second) - (first < second);
}

bool webhooks_validate(struct admission *admission)
{
    struct webhook_round *round = round_of(admission, &admission->validating, WEBHOOK_VALIDATING);
    if (!round)
        return true;
    size_t count = round->list->all.count;
    if (round->next < count) {
        for (; round->next < count; round->next++) {
            struct review *review = &round->turns[round->next].review;
            review->webhook = &round->list->all.items[round->next];
            if (!review_prepare(review, admission))
                return false;
        }
        for (size_t i = 0; i < count; i++)
            if (round->turns[i].review.as)
                review_send(&round->turns[i].review, admission);
        return !admission->request->awaited;
    }
    /* Each is read, for its warnings. The first to have ended is read last, so its answer stays. */
    qsort(round->turns, count, sizeof *round->turns, compare_endings);
    bool is_allowed = true;
    for (size_t i = count; i--;)
        if (round->turns[i].review.exchange)
            is_allowed &= review_read(&round->turns[i].review, admission, NULL);
    return is_allowed;
}
