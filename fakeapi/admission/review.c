#include "fakeapi/admission/review.h"

#include "common/base/encoding.h"
#include "fakeapi/admission/activation.h"
#include "fakeapi/admission/match.h"
#include "fakeapi/admission/programs.h"
#include "fakeapi/admission/versions.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/codec/patch.h"
#include "fakeapi/webhooks/destination.h"

#define REVIEW_GROUP "admission.k8s.io"

void review_free(struct review *review)
{
    exchange_free(review->exchange);
    buffer_free(&review->object);
    buffer_free(&review->old);
    *review = (struct review){0};
}

/* Returns false, with a refusal in the answer, if a condition fails and the webhook fails closed.
 */
static bool check_conditions(const struct review *review, const struct admission *admission,
                             const struct resource *as, bool *all_hold)
{
    struct request *request = admission->request;
    AUTO_TREE *object = tree_parse(buffer_text(&review->object));
    AUTO_TREE *old = tree_parse(buffer_text(&review->old));
    AUTO_ACTIVATION activation;
    activation_begin(&activation, admission,
                     programs_get(request->api->programs, review->webhook->json), as, object, old,
                     NULL);
    const char *problem = NULL;
    bool none_is_false = activation_matches(&activation, &problem);
    *all_hold = none_is_false && !problem;
    if (!none_is_false || !problem || !review->webhook->fails_closed)
        return true;
    request->is_answered_for_webhook = true;
    return admission_forbid(admission, "%s", problem);
}

bool review_prepare(struct review *review, const struct admission *admission)
{
    struct request *request = admission->request;
    const struct webhook *webhook = review->webhook;
    const struct resource *as = match_rules(admission, webhook->rules, webhook->matches_equivalent);
    if (!as || !match_namespace(admission, webhook->namespace_selector) ||
        !match_object(admission, webhook->object_selector))
        return true;
    if (destination_is_off(request->api, webhook)) {
        destination_note_passed(request->api, webhook);
        return true;
    }
    buffer_truncate(&review->object, 0);
    buffer_truncate(&review->old, 0);
    if (!versions_print(admission, admission->object, as, &review->object) ||
        !versions_print(admission, admission->old, as, &review->old))
        return false;
    bool all_hold = true;
    if (webhook->has_conditions && !check_conditions(review, admission, as, &all_hold))
        return false;
    if (!all_hold)
        return true;
    if (admission->is_dry_run && !webhook->allows_dry_run)
        return status_bad_request(request, "admission webhook \"%s\" does not support dry run",
                                  webhook->name);
    review->as = as;
    return !exchange_is_too_late(request);
}

static bool is_beta(const struct review *review)
{
    return string_equal(review->webhook->review_version, "v1beta1");
}

void review_send(struct review *review, const struct admission *admission)
{
    review->uid = exchange_new_uid(admission->request->api);
    AUTO_TREE *asked = admission_request(admission, review->as);
    tree_set_string(asked, "uid", review->uid.text);
    tree_put(asked, "object", tree_parse_compact(buffer_text(&review->object)));
    tree_put(asked, "oldObject", tree_parse_compact(buffer_text(&review->old)));
    AUTO_BUFFER json = {0};
    json_write(&json, "{'kind':'AdmissionReview','apiVersion':%s,'request':",
               is_beta(review) ? REVIEW_GROUP "/v1beta1" : REVIEW_GROUP "/v1");
    tree_print(&json, asked);
    buffer_put(&json, '}');
    const struct buffer *shown = admission->object ? &review->object : &review->old;
    review->exchange = exchange_start(admission->request, review->webhook, &json,
                                      json_get(buffer_text(shown), "metadata"));
}

/* 500, as upstream's errors.NewInternalError. */
static bool fail_internally(struct request *request, const char *why)
{
    request->is_answered_for_webhook = true;
    status_fail(request, 500, "InternalError", "Internal error occurred: %s", why);
    return status_add_cause(request, "", why, "");
}

/* The webhook has given no verdict, so its failure policy does. `stage` and `why` are upstream's.
 */
static bool fall_back(const struct review *review, struct request *request, const char *stage,
                      const char *why)
{
    if (exchange_is_too_late(request))
        return false;
    if (!review->webhook->fails_closed)
        return true;
    AUTO_FREE char *message =
        string_format("failed calling webhook \"%s\": %s: %s", review->webhook->name, stage, why);
    return fail_internally(request, message);
}

/* The first version of the review asks for no more than a response. */
static bool check_response(const struct review *review, struct text answer, struct error *error)
{
    struct text response = json_get(answer, "response"), uid = json_get_word(response, "uid");
    struct text version = json_get_word(answer, "apiVersion"), kind = json_get_word(answer, "kind");
    if (json_kind(response) != JSON_OBJECT)
        return fail(error, "webhook response was absent");
    if (json_kind(json_get(response, "allowed")) > JSON_BOOL)
        return fail(error, "response.allowed is not a boolean");
    if (is_beta(review))
        return true;
    if (!text_is(uid, review->uid.text))
        return fail(error, "expected response.uid=\"%s\", got \"%.*s\"", review->uid.text,
                    TEXT_ARG(uid));
    if (!text_is(version, REVIEW_GROUP "/v1") || !text_is(kind, "AdmissionReview"))
        return fail(error,
                    "expected webhook response of " REVIEW_GROUP "/v1, Kind=AdmissionReview, got "
                    "%.*s, Kind=%.*s",
                    TEXT_ARG(version.size ? version : TEXT("/")), TEXT_ARG(kind));
    bool has_patch = json_get_word(response, "patch").size;
    bool has_type = json_kind(json_get(response, "patchType")) == JSON_STRING;
    if (review->webhook->type == WEBHOOK_VALIDATING && (has_patch || has_type))
        return fail(error, "validating webhook may not return response.%s",
                    has_patch ? "patch" : "patchType");
    if (has_patch != has_type)
        return fail(error, "webhook returned response.%s but not response.%s",
                    has_patch ? "patch" : "patchType", has_patch ? "patchType" : "patch");
    return true;
}

/* Appends the response's Status with only the members that one has, if their types are right. */
static bool read_status(const struct request *request, struct text response, struct buffer *out,
                        struct error *error)
{
    const struct resource status = {.kind = "Status",
                                    .kind_api_version = "v1",
                                    .type = schema_type(request->view.schema, "meta/v1.Status")};
    struct text given = json_get(response, "status");
    return normalise_object(request->view.schema, &status,
                            json_kind(given) > JSON_NULL ? given : TEXT("{}"),
                            (struct normalise_options){0}, out, error);
}

static bool deny(const struct review *review, struct request *request, struct text status)
{
    enum { HIGHEST_CODE = 999 };
    AUTO_FREE char *said = json_get_string(status, "message"),
                   *reason = json_get_string(status, "reason");
    AUTO_FREE char *message =
        string_format("admission webhook \"%s\" denied the request%s%s", review->webhook->name,
                      *said || *reason ? ": " : " without explanation", *said ? said : reason);
    int64_t code = json_get_integer(status, "code", 0);
    request->is_answered_for_webhook = true;
    status_answer(request, code < 400 || code > HIGHEST_CODE ? 400 : (int)code, reason, message,
                  json_get(status, "details"));
    request->answer.retry_after =
        (int)MAX(json_get_integer(status, "details.retryAfterSeconds", 0), 0);
    return false;
}

static bool apply_patch(const struct review *review, const struct admission *admission,
                        tree *operations, tree **patched)
{
    struct request *request = admission->request;
    struct error error;
    if (!admission->object) {
        error_set(&error,
                  "admission webhook \"%s\" attempted to modify the object, which is not supported "
                  "for this operation",
                  review->webhook->name);
        return fail_internally(request, error.message);
    }
    AUTO_TREE *sent = tree_parse(buffer_text(&review->object));
    AUTO_TREE *changed = tree_copy(sent);
    if (!patch_json(&changed, operations, &error))
        return fail_internally(request, error.message);
    AUTO_BUFFER json = {0};
    tree_print(&json, changed);
    AUTO_TREE *result = versions_read(admission, buffer_text(&json), review->as, &error);
    if (!result)
        return fail_internally(request, error.message);
    if (!tree_equal(result, sent))
        *patched = tree_retain(result);
    return true;
}

static bool read_patch(const struct review *review, const struct admission *admission,
                       struct text response, tree **patched)
{
    static const char *const stage = "received undecodable patch in webhook response";
    AUTO_FREE char *encoded = json_get_string(response, "patch");
    AUTO_BUFFER decoded = {0};
    struct error error = {"it is not a JSON array in base64"};
    if (!*encoded || review->webhook->type != WEBHOOK_MUTATING)
        return true;
    bool is_base64 = base64_decode(&decoded, text_of(encoded));
    struct text json = buffer_text(&decoded);
    if (!is_base64 || !json_validate(&json, &error) ||
        (json_kind(json) != JSON_ARRAY && json_kind(json) != JSON_NULL))
        return fall_back(review, admission->request, stage, error.message);
    if (json_is_empty(json))
        return true;
    if (!is_beta(review) && !text_is(json_get_word(response, "patchType"), "JSONPatch"))
        return fall_back(review, admission->request, stage, "unsupported patch type");
    AUTO_TREE *operations = tree_parse(json);
    return apply_patch(review, admission, operations, patched);
}

bool review_read(const struct review *review, const struct admission *admission, tree **patched)
{
    struct request *request = admission->request;
    const struct webhook_reply *reply = exchange_reply(review->exchange);
    struct text answer = buffer_text(&reply->body), response = json_get(answer, "response");
    AUTO_BUFFER status = {0};
    struct error error;
    if (reply->failure)
        return fall_back(review, request, "failed to call webhook", reply->failure);
    if (!check_response(review, answer, &error) || !read_status(request, response, &status, &error))
        return fall_back(review, request, "received invalid webhook response", error.message);
    JSON_ELEMENTS (each, json_get(response, "warnings")) {
        AUTO_FREE char *warning = json_get_string(each.value, "");
        if (*warning)
            request_warn(request, "%s", warning);
    }
    if (!json_get_bool(response, "allowed"))
        return deny(review, request, buffer_text(&status));
    return read_patch(review, admission, response, patched);
}
