#include "explore/signature.h"

#include "checks/conclusion.h"
#include "explore/traits.h"
#include "replay/engine/healing.h"
#include "replay/roles/roles.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

/* The symptom of the `heal` step's own failure. */
#define STALL "stall"
/* A plan expects nothing else. */
#define BROKEN_INVARIANT "broken-invariant"

static const struct check *find_check(bool by_symptom, struct text word)
{
    for (const struct role *const *role = all_roles; *role; role++)
        for (const struct check *const *check = (*role)->checks->checks; *check; check++)
            if ((*check)->symptom && text_is(word, by_symptom ? (*check)->symptom : (*check)->name))
                return *check;
    return NULL;
}

static const char *symptom_of(const char *name)
{
    const struct check *check = find_check(false, text_of(name));
    if (check)
        return check->symptom;
    if (string_equal(name, EXPECT_CHECK))
        return BROKEN_INVARIANT;
    return string_equal(name, HEALING_CHECK) ? STALL : name;
}

static const struct check *check_with(struct text symptom)
{
    return find_check(true, symptom);
}

static bool deletes_node(const struct line *line)
{
    return text_is(line_verb(line), "delete") && text_is(line_resource(line), "nodes");
}

static bool loses_answer(const struct line *line)
{
    struct text fault = line_fault(line);
    return text_contains(fault, " commit=yes") &&
           text_in_list(text_cut(&fault, ' '), "status,reset");
}

/* Only the generator's objects are looked at, among which ClusterRoles alone have no namespace. */
static bool crosses_scopes(const struct line *line)
{
    struct text json = text_of(line->json), verb = line_verb(line);
    struct text inside = verb.size ? json_member(json, verb) : json;
    struct text fields = text_is(verb, "patch") ? inside : json_get(inside, "clusterrole");
    if (text_is(line_resource(line), "clusterroles"))
        JSON_ELEMENTS (owner, json_get(fields, "owners"))
            if (!text_contains(owner.value, "\"clusterrole/"))
                return true;
    return false;
}

/* A line is of the first family that takes it. Replacing a pod is everyday life, and is of none. */
static const struct {
    const char *name, *faults;
    bool (*takes)(const struct line *line);
} causes[] = {
    {"node-loss", "recreate-node", deletes_node},
    {"cross-scope-owner", "", crosses_scopes},
    {"gap", "gap,disconnect", NULL}, /* after either, a client may list again */
    {"lag", "hold,delay,reorder", NULL},
    {"stale-list", "stale-list", NULL},
    {"lost-answer", "", loses_answer},
    {"refusal", "status,reset", NULL},
    {"conflict", "conflict", NULL},
    {"slow-request", "pause,latency", NULL},
    {"scope-error", "scope-error", NULL},
    {"restart", "restart", NULL},
    {"shuffle", "shuffle", NULL},
    {"duplicate", "duplicate", NULL},
    {"drop", "drop", NULL},
};

static_assert(COUNT(causes) <= 32, "each cause has a bit");

static const char *word_for(const struct difference *difference)
{
    if (*difference->field)
        return "changed";
    bool is_fewer = string_equal(difference->actual, "absent") ||
                    (!string_equal(difference->clean, "absent") &&
                     strtol(difference->actual, NULL, 10) < strtol(difference->clean, NULL, 10));
    return is_fewer ? "missing" : "extra";
}

/* Leaves the kind in `symptom`. */
static bool skip_word_of_difference(struct text *symptom)
{
    return text_skip(symptom, "missing-") || text_skip(symptom, "extra-") ||
           text_skip(symptom, "changed-");
}

bool signature_is_difference(const struct signature *signature)
{
    struct text symptom = text_of(signature->symptom.text);
    return skip_word_of_difference(&symptom);
}

struct short_string signature_symptom(const struct verdict *verdict)
{
    struct short_string symptom = {""};
    if (!verdict->failures.count)
        return symptom;
    const struct failure *first = verdict->failures.items;
    const char *signal = sigabbrev_np(first->ending.number);
    if (first->ending.kind == ENDING_SIGNAL)
        snprintf(symptom.text, sizeof symptom.text, "exit-sig%s", signal ? signal : "nal");
    else if (first->ending.kind == ENDING_EXIT)
        snprintf(symptom.text, sizeof symptom.text, "exit-%d", first->ending.number);
    else if (verdict->differences.count)
        snprintf(symptom.text, sizeof symptom.text, "%s-%.*s", word_for(verdict->differences.items),
                 (int)strcspn(verdict->differences.items->object, " -"),
                 verdict->differences.items->object);
    else
        snprintf(symptom.text, sizeof symptom.text, "%s", symptom_of(first->check));
    string_lower(symptom.text);
    return symptom;
}

unsigned signature_causes(const struct plan *plan)
{
    unsigned found = 0;
    VECTOR_EACH (line, &plan->lines) {
        struct text fault = line_fault(*line), kind = text_cut(&fault, ' ');
        if (text_is(line_verb(*line), "restart"))
            kind = TEXT("restart");
        ARRAY_EACH (cause, causes) {
            if ((kind.size && text_in_list(kind, cause->faults)) ||
                (cause->takes && cause->takes(*line))) {
                found |= 1U << (cause - causes);
                break;
            }
        }
    }
    return found;
}

struct signature signature_of(struct short_string symptom, const struct plan *plan)
{
    return (struct signature){symptom, signature_causes(plan), traits_of(plan)};
}

bool signature_is_slow(const struct signature *signature)
{
    const struct check *check = check_with(text_of(signature->symptom.text));
    if (check)
        return check->poll != NULL;
    return string_equal(signature->symptom.text, STALL) || signature_is_difference(signature);
}

bool signature_covers(const struct signature *known, const struct signature *other)
{
    return string_equal(known->symptom.text, other->symptom.text) &&
           !(known->causes & ~other->causes) && traits_include(other->traits, known->traits);
}

bool signature_shares_name(const struct signature *one, const struct signature *other)
{
    return string_equal(one->symptom.text, other->symptom.text) && one->causes == other->causes;
}

char *signature_name(const struct signature *signature, bool is_full)
{
    struct buffer name = {0};
    const char *joint = "-after-";
    buffer_add(&name, signature->symptom.text);
    ARRAY_EACH (cause, causes) {
        if (signature->causes & 1U << (cause - causes)) {
            buffer_printf(&name, "%s%s", joint, cause->name);
            joint = "-and-";
        }
    }
    if (is_full)
        traits_write(&name, signature->traits, "-with-", "-and-");
    return buffer_take(&name);
}

static bool is_symptom(struct text word)
{
    if (check_with(word) || text_in_list(word, STALL "," BROKEN_INVARIANT))
        return true;
    if (word.size >= sizeof(struct short_string) ||
        !(text_skip(&word, "exit-") || skip_word_of_difference(&word)))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if (!isalnum((unsigned char)word.data[i]))
            return false;
    return word.size;
}

/* What comes before the first `joint`, or all of it. */
static struct text before(struct text name, const char *joint)
{
    const char *found = name.size ? memmem(name.data, name.size, joint, strlen(joint)) : NULL;
    return (struct text){name.data, found ? (size_t)(found - name.data) : name.size};
}

bool signature_parse(struct text name, struct signature *signature, struct error *error)
{
    struct text symptom = before(before(name, "-after-"), "-with-");
    struct text rest = text_from(name, symptom.size);
    *signature = (struct signature){0};
    ARRAY_EACH (cause, causes) {
        struct text ahead = rest;
        if (text_skip(&ahead, signature->causes ? "-and-" : "-after-") &&
            text_skip(&ahead, cause->name)) {
            signature->causes |= 1U << (cause - causes);
            rest = ahead;
        }
    }
    signature->traits = traits_take(&rest, "-with-", "-and-");
    snprintf(signature->symptom.text, sizeof signature->symptom.text, "%.*s", TEXT_ARG(symptom));
    return (is_symptom(symptom) && !rest.size) ||
           fail(error, "\"%.*s\" is not the name of a finding, such as exit-1-after-gap",
                TEXT_ARG(name));
}
