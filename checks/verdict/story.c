#include "checks/verdict/story.h"

struct story_line story_line_copy(const struct story_line *line)
{
    struct story_line copy = *line;
    copy.text = string_copy(line->text);
    copy.remark = string_copy(line->remark);
    return copy;
}

void story_line_free(struct story_line *line)
{
    free(line->text);
    free(line->remark);
}

void story_blame(story *lines, struct story_line line)
{
    line.is_culprit = true;
    VECTOR_PUSH(lines, line);
}

void story_free(story *lines)
{
    VECTOR_EACH (line, lines)
        story_line_free(line);
    free(lines->items);
    *lines = (story){0};
}

/* A line of a check's own comes after those of the journal. */
static uint64_t order_of(const struct story_line *line)
{
    return line->order ? line->order : UINT64_MAX;
}

static int compare_lines(const void *left, const void *right)
{
    const struct story_line *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->revision != b->revision)
        return a->revision < b->revision ? -1 : 1;
    return (order_of(a) > order_of(b)) - (order_of(a) < order_of(b));
}

/* Another line about the same event, which tells at least as much; or NULL. The journal's tell the
 * most, as it has seen what came of the event. */
static struct story_line *find_twin(const story *lines, const struct story_line *line)
{
    VECTOR_EACH (other, lines)
        if (other != line && *line->event.text &&
            string_equal(other->event.text, line->event.text) && other->order >= line->order)
            return other;
    return NULL;
}

void story_finish(story *lines, nanoseconds beginning)
{
    for (size_t i = lines->count; i--;) {
        struct story_line *line = &lines->items[i], *twin = find_twin(lines, line);
        if (twin) {
            twin->is_culprit |= line->is_culprit;
            story_line_free(line);
            VECTOR_REMOVE(lines, i);
        }
    }
    VECTOR_SORT(lines, compare_lines);
    VECTOR_EACH (line, lines)
        line->time = MAX(line->time - beginning, 0);
}
