#include "explore/plan.h"

#include "common/json/scan.h"

#include <assert.h>

static void line_release(struct line *line)
{
    assert(line->references > 0);
    line->references--;
    if (line->references)
        return;
    free(line->about);
    free(line->json);
    free(line);
}

void plan_free(struct plan *plan)
{
    VECTOR_EACH (line, &plan->lines)
        line_release(*line);
    free(plan->lines.items);
    *plan = (struct plan){0};
}

void plan_share(struct plan *plan, struct line *line)
{
    line->references++;
    VECTOR_PUSH(&plan->lines, line);
}

struct plan plan_like(const struct plan *plan)
{
    return (struct plan){
        .role = plan->role, .preload = plan->preload, .is_strict = plan->is_strict};
}

bool plan_ends_with_heal(const struct plan *plan)
{
    return plan->lines.count &&
           text_is(line_verb(plan->lines.items[plan->lines.count - 1]), "heal");
}

struct plan plan_copy(const struct plan *plan)
{
    struct plan copy = plan_like(plan);
    VECTOR_EACH (line, &plan->lines)
        plan_share(&copy, *line);
    return copy;
}

void plan_replace(struct plan *plan, struct plan *taken)
{
    assert(plan != taken);
    plan_free(plan);
    *plan = *taken;
    *taken = (struct plan){0};
}

void plan_insert(struct plan *plan, size_t index, const struct line *like, struct text json)
{
    assert(index <= plan->lines.count);
    assert(json.size);
    struct line *line = NEW(struct line);
    *line = (struct line){.section = like->section,
                          .segment = like->segment,
                          .about = string_copy(like->about),
                          .json = text_copy(json)};
    plan_share(plan, line);
    struct line **lines = plan->lines.items;
    memmove(lines + index + 1, lines + index,
            (plan->lines.count - 1 - index) * sizeof(struct line *));
    lines[index] = line;
}

void plan_remove(struct plan *plan, size_t index)
{
    assert(index < plan->lines.count);
    line_release(plan->lines.items[index]);
    VECTOR_REMOVE(&plan->lines, index);
}

size_t plan_steps(const struct plan *plan)
{
    size_t count = !plan_ends_with_heal(plan);
    VECTOR_EACH (line, &plan->lines)
        count += (*line)->section == SECTION_STEPS;
    return count;
}

struct text line_verb(const struct line *line)
{
    if (line->section == SECTION_STEPS)
        JSON_MEMBERS (member, text_of(line->json))
            return member.key;
    return NO_TEXT;
}

struct text line_fault(const struct line *line)
{
    if (line->section == SECTION_FAULTS)
        return json_word(text_of(line->json));
    return line->section == SECTION_STEPS ? json_get_word(text_of(line->json), "fault") : NO_TEXT;
}

struct text line_new_object(const struct line *line)
{
    struct text json = text_of(line->json);
    return line->section == SECTION_GIVEN ? json : json_get(json, "create");
}

struct text line_resource(const struct line *line)
{
    struct text about = text_of(line->about);
    return text_cut(&about, ' ');
}

struct text line_key(const struct line *line)
{
    return text_from(text_of(line->about), line_resource(line).size + 1);
}

bool line_only_waits(const struct line *line)
{
    return line->section == SECTION_STEPS && text_in_list(line_verb(line), "sync,heal,await,wait");
}
