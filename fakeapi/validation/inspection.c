#include "fakeapi/validation/inspection.h"

#include <stdio.h>

struct spot spot_format(const char *format, ...)
{
    struct spot spot;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spot.text, sizeof spot.text, format, arguments);
    va_end(arguments);
    return spot;
}

size_t inspection_enter(struct inspection *self, const char *step)
{
    size_t mark = self->path.size;
    if (*step && *step != '[')
        buffer_separate(&self->path, ".");
    buffer_add(&self->path, step);
    return mark;
}

size_t inspection_enter_element(struct inspection *self, size_t index)
{
    /* Most lists are short, and printing a number takes longer than most checks. */
    return inspection_enter(self, index < 10 ? (char[]){'[', (char)('0' + index), ']', '\0'}
                                             : AT("[%zu]", index));
}

void inspection_leave(struct inspection *self, size_t mark)
{
    buffer_truncate(&self->path, mark);
}

void flag(struct inspection *self, enum field_problem problem, const char *field,
          const char *format, ...)
{
    struct buffer detail = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&detail, format, arguments);
    va_end(arguments);
    size_t mark = inspection_enter(self, field);
    VECTOR_PUSH(&self->causes,
                (struct cause){problem, string_copy(self->path.data), buffer_take(&detail)});
    inspection_leave(self, mark);
}

void flag_required(struct inspection *self, const char *field)
{
    flag(self, FIELD_REQUIRED, field, "%s", "");
}

void flag_value(struct inspection *self, enum field_problem problem, const char *field, tree *value,
                const char *why)
{
    enum { LONGEST_SHOWN = 2000 };
    AUTO_BUFFER shown = {0};
    tree_print(&shown, value);
    flag(self, problem, field, "%s%s%s", shown.size > LONGEST_SHOWN ? "..." : shown.data,
         *why ? ": " : "", why);
}

void flag_invalid(struct inspection *self, const char *field, tree *value, const char *why)
{
    flag_value(self, FIELD_INVALID, field, value, why);
}

void flag_unless_among(struct inspection *self, const char *field, tree *value, struct text allowed)
{
    TEXT_EACH (word, allowed, ',')
        if (text_is(word, tree_string(value, "")))
            return;
    AUTO_BUFFER why = {0};
    TEXT_EACH (word, allowed, ',')
        buffer_printf(&why, "%s\"%.*s\"", why.size ? ", " : "supported values: ", TEXT_ARG(word));
    flag(self, FIELD_UNSUPPORTED, field, "\"%s\": %s", tree_string(value, ""), buffer_string(&why));
}

void flag_word(struct inspection *self, const char *field, const char *word, word_problem *problem)
{
    const char *why = problem(text_of(word));
    if (why)
        flag(self, FIELD_INVALID, field, "\"%s\": %s", word, why);
}

void inspection_free(struct inspection *self)
{
    buffer_free(&self->path);
    cause_list_free(&self->causes);
}

bool inspection_conclude(struct inspection *self, struct culprit culprit)
{
    bool ok = !self->causes.count || status_invalid_for(self->request, culprit, &self->causes);
    inspection_free(self);
    return ok;
}

quantity tree_quantity(tree *value)
{
    quantity amount;
    return quantity_parse(text_of(tree_string(value, "")), &amount, NULL) ? amount : 0;
}
