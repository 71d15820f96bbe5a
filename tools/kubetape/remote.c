#include "tools/kubetape/remote.h"

#include "common/kube/client.h"
#include "replay/control/control.h"

#define HINT "set KUBECONFIG or --kubeconfig to the file that serve, replay or proxy wrote"

struct pending_call {
    struct loop *loop;
    const char *server;
    struct buffer *out;
    struct error *error;
    int code;
};

static void on_answer(void *context, const struct api_answer *answer)
{
    struct pending_call *self = context;
    AUTO_FREE char *message = json_get_string(answer->body, "message");
    bool is_ours = text_is(json_get_word(answer->body, "details.group"), CONTROL_GROUP);
    loop_stop(self->loop);
    if (!answer->problem) {
        buffer_append(self->out, answer->body);
        self->code = OUTCOME_PASSED;
    } else if (!answer->code) {
        error_set(self->error, "%s; is the server still running?", answer->problem);
    } else if (is_ours && answer->code != 401) {
        error_set(self->error, "%s", message);
        self->code = OUTCOME_BAD_INPUT;
    } else {
        error_set(self->error, "%s %s; " HINT, self->server,
                  is_ours ? "refuses this token" : "is not a kubetape server");
        self->code = OUTCOME_BAD_INPUT;
    }
}

int remote_call(const struct settings *settings, struct remote_call call, struct buffer *out,
                struct error *error)
{
    SCOPED(kubeconfig_free) struct kubeconfig config = {0};
    if (!kubeconfig_load(settings->remote.kubeconfig, settings->remote.context, &config, error)) {
        struct error cause = *error;
        error_set(error, "%s; " HINT, cause.message);
        return OUTCOME_BAD_INPUT;
    }
    struct pending_call self = {loop_new(error), config.server, out, error, OUTCOME_INCONCLUSIVE};
    struct api_client *client =
        self.loop ? api_client_new(self.loop, &config, "kubetape/" KUBETAPE_VERSION, error) : NULL;
    if (client) {
        AUTO_FREE char *path = string_format(CONTROL_PATH "/%s", call.path);
        api_send(client, call.method, path, call.body, on_answer, &self);
        loop_run(self.loop);
    }
    api_client_free(client);
    loop_free(self.loop);
    return self.code;
}
