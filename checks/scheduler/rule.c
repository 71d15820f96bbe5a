#include "checks/scheduler/rule.h"

enum fit objection_raise(struct objection *objection, const struct object *other,
                         const char *format, ...)
{
    if (!objection)
        return FIT_NO;
    struct buffer clause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&clause, format, arguments);
    va_end(arguments);
    string_replace(&objection->clause, buffer_take(&clause));
    objection->other = other;
    return FIT_NO;
}
