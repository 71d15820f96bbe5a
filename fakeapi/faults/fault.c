#include "fakeapi/faults/fault.h"

void fault_free(struct fault *fault)
{
    if (!fault)
        return;
    char *strings[] = {fault->text,    fault->resources, fault->verbs,   fault->namespace,
                       fault->name,    fault->client,    fault->webhook, fault->reason,
                       fault->message, fault->cause,     fault->node};
    ARRAY_EACH (string, strings)
        free(*string);
    selector_free(&fault->labels);
    object_release(fault->removed);
    free(fault);
}

/* With count=, nth= says where the run of them begins. */
bool fault_picks_requests(const struct fault *fault)
{
    return fault->kind->class == FAULT_REQUEST ||
           (fault->kind->on_request && (fault->verbs || fault->resources || fault->namespace ||
                                        fault->name || fault->labels.count));
}

bool fault_is_spent(const struct fault *fault)
{
    return fault->fired >= (fault->count ? fault->count : fault->nth ? 1 : INT64_MAX);
}

bool fault_proves_nothing(const struct fault *fault)
{
    return !fault->fired && !fault->is_optional && !(fault->kind->is_mode && fault->has_begun);
}

const char *fault_usual_reason(int64_t code)
{
    static const struct {
        int code;
        const char *reason;
    } reasons[] = {
        {400, "BadRequest"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "NotFound"},
        {405, "MethodNotAllowed"},
        {406, "NotAcceptable"},
        {409, "Conflict"},
        {410, "Expired"},
        {413, "RequestEntityTooLarge"},
        {415, "UnsupportedMediaType"},
        {422, "Invalid"},
        {429, "TooManyRequests"},
        {500, "InternalError"},
        {503, "ServiceUnavailable"},
        {504, "Timeout"},
    };
    ARRAY_EACH (row, reasons)
        if (row->code == code)
            return row->reason;
    return "";
}

bool fault_reads_store(const struct fault *fault)
{
    return fault->kind->lists_past || (fault_picks_requests(fault) && fault->labels.count);
}
