#include "fakeapi/request/status.h"

#define STATUS_HEAD "{'kind':'Status','apiVersion':'v1','metadata':{},"

/* Declares `name`, a buffer that holds the variadic arguments after `format`, printed. */
#define FORMATTED(name, format)                                                                    \
    AUTO_BUFFER name = {0};                                                                        \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    buffer_vprintf(&(name), format, arguments);                                                    \
    va_end(arguments)

static void write_if_set(struct buffer *out, const char *key, const char *value)
{
    if (*value) {
        json_comma(out);
        json_write(out, "%s:%s", key, value);
    }
}

void status_write(struct buffer *out, int code, const char *reason, const char *message,
                  struct text details_json)
{
    json_write(out, STATUS_HEAD "'status':'Failure','message':%s", message);
    write_if_set(out, "reason", reason);
    if (details_json.size)
        json_write(out, ",'details':%.*s", TEXT_ARG(details_json));
    json_write(out, ",'code':%d}", code);
}

bool status_answer(struct request *request, int code, const char *reason, const char *message,
                   struct text details_json)
{
    answer_reset(request, code);
    request->answer.is_status = true;
    status_write(&request->answer.document, code, reason, message, details_json);
    return false;
}

bool status_fail(struct request *request, int code, const char *reason, const char *format, ...)
{
    FORMATTED(message, format);
    return status_answer(request, code, reason, message.data, NO_TEXT);
}

struct status_details status_details_of(const struct request *request, const char *name)
{
    return (struct status_details){request->resource->group, request->resource->plural, name};
}

static void write_details(struct buffer *out, struct status_details details)
{
    buffer_put(out, '{');
    write_if_set(out, "name", details.name);
    write_if_set(out, "group", details.group);
    write_if_set(out, "kind", details.kind);
    buffer_put(out, '}');
}

/* The message is BEFORE, the object, AFTER, and DETAIL. */
static bool fail_about(struct request *request, int code, const char *reason,
                       struct status_details details, const char *before, const char *after,
                       const char *detail)
{
    AUTO_FREE char *message =
        string_format("%s%s%s%s \"%s\"%s%s", before, details.kind, *details.group ? "." : "",
                      details.group, details.name, after, detail);
    AUTO_BUFFER details_json = {0};
    write_details(&details_json, details);
    return status_answer(request, code, reason, message, buffer_text(&details_json));
}

bool status_missing(struct request *request, struct status_details details)
{
    return fail_about(request, 404, "NotFound", details, "", " not found", "");
}

bool status_not_found(struct request *request)
{
    return status_missing(request, status_details_of(request, request->name));
}

bool status_exists(struct request *request, struct status_details details, bool is_going)
{
    return fail_about(request, 409, "AlreadyExists", details,
                      is_going ? "object is being deleted: " : "", " already exists", "");
}

bool status_conflict(struct request *request, struct status_details details, const char *format,
                     ...)
{
    FORMATTED(why, format);
    return fail_about(request, 409, "Conflict", details, "Operation cannot be fulfilled on ", ": ",
                      why.data);
}

bool status_forbidden(struct request *request, struct status_details details, const char *format,
                      ...)
{
    FORMATTED(why, format);
    return fail_about(request, 403, "Forbidden", details, "", " is forbidden: ", why.data);
}

bool status_add_cause(struct request *request, const char *reason, const char *message,
                      const char *field)
{
    AUTO_BUFFER causes = {0};
    struct text earlier = json_get(buffer_text(&request->answer.document), "details.causes");
    buffer_append(&causes,
                  earlier.size ? (struct text){earlier.data, earlier.size - 1} : TEXT("["));
    json_comma(&causes);
    buffer_put(&causes, '{');
    write_if_set(&causes, "reason", reason);
    write_if_set(&causes, "message", message);
    write_if_set(&causes, "field", field);
    buffer_add(&causes, "}]");
    json_edit(&request->answer.document, "details.causes", buffer_text(&causes));
    return false;
}

bool status_retry_after(struct request *request, int seconds)
{
    AUTO_FREE char *number = string_format("%d", seconds);
    json_edit(&request->answer.document, "details.retryAfterSeconds", text_of(number));
    request->answer.retry_after = seconds;
    return false;
}

void cause_list_free(cause_list *causes)
{
    VECTOR_EACH (cause, causes) {
        free(cause->field);
        free(cause->detail);
    }
    free(causes->items);
    *causes = (cause_list){0};
}

bool status_invalid_for(struct request *request, struct status_details details,
                        const cause_list *causes)
{
    enum { MOST_CAUSES = 100 };
    static const struct {
        const char *reason, *words;
    } problems[] = {
        [FIELD_REQUIRED] = {"FieldValueRequired", "Required value"},
        [FIELD_INVALID] = {"FieldValueInvalid", "Invalid value"},
        [FIELD_FORBIDDEN] = {"FieldValueForbidden", "Forbidden"},
        [FIELD_UNSUPPORTED] = {"FieldValueNotSupported", "Unsupported value"},
        [FIELD_DUPLICATE] = {"FieldValueDuplicate", "Duplicate value"},
        [FIELD_NOT_FOUND] = {"FieldValueNotFound", "Not found"},
        [FIELD_TOO_LONG] = {"FieldValueTooLong", "Too long"},
        [FIELD_TOO_MANY] = {"FieldValueTooMany", "Too many"},
        [FIELD_WRONG_TYPE] = {"FieldValueTypeInvalid", "Invalid value"},
        [FIELD_INTERNAL] = {"InternalError", "Internal error"},
    };
    SCOPED(string_list_free) string_list messages = {0};
    AUTO_BUFFER summary = {0};
    for (size_t i = 0; i < MIN(causes->count, MOST_CAUSES); i++) {
        const struct cause *cause = &causes->items[i];
        VECTOR_PUSH(&messages, string_format("%s%s%s", problems[cause->problem].words,
                                             *cause->detail ? ": " : "", cause->detail));
        buffer_printf(&summary, "%s%s: %s",
                      i                   ? ", "
                      : causes->count > 1 ? "["
                                          : "",
                      cause->field, messages.items[i]);
    }
    buffer_add(&summary, causes->count > 1 ? "]" : "");
    fail_about(request, 422, "Invalid", details, "", " is invalid: ", summary.data);
    for (size_t i = 0; i < messages.count; i++)
        status_add_cause(request, problems[causes->items[i].problem].reason, messages.items[i],
                         causes->items[i].field);
    return false;
}

bool status_invalid(struct request *request, struct status_details details,
                    enum field_problem problem, const char *field, const char *format, ...)
{
    FORMATTED(why, format);
    SCOPED(cause_list_free) cause_list causes = {0};
    VECTOR_PUSH(&causes, (struct cause){problem, string_copy(field), buffer_take(&why)});
    return status_invalid_for(request, details, &causes);
}

bool status_no_route(struct request *request, bool is_plain)
{
    if (is_plain)
        answer_text(request, 404, "404 page not found\n");
    else
        status_answer(request, 404, "NotFound", "the server could not find the requested resource",
                      TEXT("{}"));
    return false;
}

bool status_too_large(struct request *request)
{
    return status_fail(request, 413, "RequestEntityTooLarge",
                       "Request entity too large: limit is %d", HTTP_LARGEST_REQUEST);
}

bool status_not_allowed(struct request *request)
{
    return status_answer(request, 405, "MethodNotAllowed",
                         "the server does not allow this method on the requested resource",
                         TEXT("{}"));
}

bool status_unsupported(struct request *request, const char *what)
{
    return status_fail(request, 501, "NotImplemented", "kubetape does not support %s", what);
}

bool status_unsupported_endpoint(struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    AUTO_FREE char *what = string_format("%s%s%s", endpoint->plural,
                                         *endpoint->subresource ? "/" : "", endpoint->subresource);
    return status_unsupported(request, what);
}

bool status_success(struct request *request, int code, const struct object *deleted)
{
    AUTO_BUFFER document = {0};
    json_write(&document, STATUS_HEAD "'status':'Success',");
    if (deleted) {
        json_write(&document, "'details':");
        write_details(&document, status_details_of(request, deleted->name));
        buffer_put(&document, '}');
        json_edit(&document, "details.uid", json_get(deleted->metadata, "uid"));
    } else {
        json_write(&document, "'code':%d}", code);
    }
    answer_reset(request, code);
    request->answer.is_status = true;
    buffer_append(&request->answer.document, buffer_text(&document));
    return true;
}
