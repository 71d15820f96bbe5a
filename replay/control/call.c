#include "replay/control/call.h"

#include "fakeapi/request/status.h"

enum call_result call_refuse(struct call *call, int code, const char *format, ...)
{
    AUTO_BUFFER message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    status_answer(call->request, code, fault_usual_reason(code), message.data,
                  TEXT("{\"group\":\"" CONTROL_GROUP "\"}"));
    return CALL_DONE;
}

bool call_count(struct call *call, int64_t *count)
{
    enum { MOST = 100000 };
    *count = json_get(call->body, "count").size ? json_get_integer(call->body, "count", 0) : 1;
    if (*count < 1 || *count > MOST)
        call_refuse(call, 400, "count must be a whole number from 1 to %d", MOST);
    return call->request->answer.code < 400;
}
