#include "fakeapi/validation/validator.h"

#include <stdio.h>

struct field_path field_path_format(const char *format, ...)
{
    struct field_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

size_t validator_enter(struct validator *self, const char *step)
{
    size_t mark = self->path.size;
    if (*step && *step != '[')
        buffer_separate(&self->path, ".");
    buffer_add(&self->path, step);
    return mark;
}

size_t validator_enter_element(struct validator *self, size_t index)
{
    /* Most lists are short, and printing a number takes longer than most checks. */
    return validator_enter(self, index < 10 ? (char[]){'[', (char)('0' + index), ']', '\0'}
                                            : AT("[%zu]", index));
}

void validator_leave(struct validator *self, size_t mark)
{
    buffer_truncate(&self->path, mark);
}

void field_error(struct validator *self, enum field_problem problem, const char *field,
                 const char *format, ...)
{
    struct buffer detail = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&detail, format, arguments);
    va_end(arguments);
    size_t mark = validator_enter(self, field);
    VECTOR_PUSH(&self->causes,
                (struct cause){problem, string_copy(self->path.data), buffer_take(&detail)});
    validator_leave(self, mark);
}

void field_required(struct validator *self, const char *field)
{
    field_error(self, FIELD_REQUIRED, field, "%s", "");
}

void field_error_with_value(struct validator *self, enum field_problem problem, const char *field,
                            tree *value, const char *why)
{
    enum { LONGEST_SHOWN = 2000 };
    AUTO_BUFFER shown = {0};
    tree_print(&shown, value);
    field_error(self, problem, field, "%s%s%s", shown.size > LONGEST_SHOWN ? "..." : shown.data,
                *why ? ": " : "", why);
}

void field_invalid(struct validator *self, const char *field, tree *value, const char *why)
{
    field_error_with_value(self, FIELD_INVALID, field, value, why);
}

void validate_among(struct validator *self, const char *field, tree *value, struct text allowed)
{
    TEXT_EACH (word, allowed, ',')
        if (text_is(word, tree_string(value, "")))
            return;
    AUTO_BUFFER why = {0};
    TEXT_EACH (word, allowed, ',')
        buffer_printf(&why, "%s\"%.*s\"", why.size ? ", " : "supported values: ", TEXT_ARG(word));
    field_error(self, FIELD_UNSUPPORTED, field, "\"%s\": %s", tree_string(value, ""),
                buffer_string(&why));
}

void validate_word(struct validator *self, const char *field, const char *word,
                   word_problem *problem)
{
    const char *why = problem(text_of(word));
    if (why)
        field_error(self, FIELD_INVALID, field, "\"%s\": %s", word, why);
}

void validator_free(struct validator *self)
{
    buffer_free(&self->path);
    cause_list_free(&self->causes);
}

bool validator_conclude(struct validator *self, struct status_details details)
{
    bool ok = !self->causes.count;
    if (!ok)
        status_invalid_for(self->request, details, &self->causes);
    validator_free(self);
    return ok;
}

quantity tree_quantity(tree *value)
{
    quantity amount;
    return quantity_parse(text_of(tree_string(value, "")), &amount, NULL) ? amount : 0;
}
