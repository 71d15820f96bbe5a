/* Answers that are a Status. Their messages are those that clients and scripts match on. Each
 * failure returns false. */
#pragma once

#include "common/json/write.h"
#include "fakeapi/request/request.h"

/* The JSON of a failure. `reason` may be empty, and `details_json` absent. */
void status_write(struct buffer *out, int code, const char *reason, const char *message,
                  struct text details_json);

bool status_answer(struct request *request, int code, const char *reason, const char *message,
                   struct text details_json);

bool status_fail(struct request *request, int code, const char *reason, const char *format, ...)
    PRINTF(4, 5);
#define status_bad_request(request, ...) status_fail(request, 400, "BadRequest", __VA_ARGS__)

/* What a failure is about. `kind` is a plural in most messages, and a Kind in some. Its strings are
 * borrowed. */
struct status_details {
    const char *group, *kind, *name;
};

/* The request's resource, and `name`. */
struct status_details status_details_of(const struct request *request, const char *name);

bool status_missing(struct request *request, struct status_details details);
bool status_not_found(struct request *request); /* the object that the path names */
bool status_exists(struct request *request, struct status_details details, bool is_going);
bool status_conflict(struct request *request, struct status_details details, const char *format,
                     ...) PRINTF(3, 4);
bool status_forbidden(struct request *request, struct status_details details, const char *format,
                      ...) PRINTF(3, 4);

enum field_problem {
    FIELD_REQUIRED,
    FIELD_INVALID,
    FIELD_FORBIDDEN,
    FIELD_UNSUPPORTED,
    FIELD_DUPLICATE,
    FIELD_NOT_FOUND,
    FIELD_TOO_LONG,
    FIELD_TOO_MANY,
    FIELD_WRONG_TYPE,
    FIELD_INTERNAL,
};

struct cause {
    enum field_problem problem;
    char *field, *detail;
};
typedef VECTOR(struct cause) cause_list; /* it owns their strings */
void cause_list_free(cause_list *causes);

/* 422, for several causes or for one. */
bool status_invalid_for(struct request *request, struct status_details details,
                        const cause_list *causes);
bool status_invalid(struct request *request, struct status_details details,
                    enum field_problem problem, const char *field, const char *format, ...)
    PRINTF(5, 6);

/* The path leads nowhere. Outside the built-in groups that is said in plain text. */
bool status_no_route(struct request *request, bool is_plain);
bool status_too_large(struct request *request); /* for a body past the limit */
bool status_not_allowed(struct request *request);
bool status_unsupported(struct request *request, const char *what);
bool status_unsupported_endpoint(struct request *request);

/* Adds to the answer's `details.causes`. */
bool status_add_cause(struct request *request, const char *reason, const char *message,
                      const char *field);

/* Tells the client when to ask again, in the Status and in a header. */
bool status_retry_after(struct request *request, int seconds);

/* About `deleted`, if it is not NULL. Returns true. */
bool status_success(struct request *request, int code, const struct object *deleted);
