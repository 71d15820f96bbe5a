#include "checks/verdict/story.h"

void story_add(story *lines, nanoseconds time, char *text)
{
    VECTOR_PUSH(lines, (struct story_line){time, 0, text, string_copy("")});
}

static void free_line(struct story_line *line)
{
    free(line->text);
    free(line->remark);
}

void story_free(story *lines)
{
    VECTOR_EACH (line, lines)
        free_line(line);
    free(lines->items);
    *lines = (story){0};
}

static int compare_lines(const void *left, const void *right)
{
    const struct story_line *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void story_finish(story *lines, nanoseconds beginning)
{
    VECTOR_SORT(lines, compare_lines);
    for (size_t i = lines->count; i--;) {
        struct story_line *line = &lines->items[i];
        line->time = MAX(line->time - beginning, 0);
        if (i && line->order && line->order == line[-1].order) {
            free_line(line);
            VECTOR_REMOVE(lines, i);
        }
    }
}
