#include "replay/harness/refusals.h"

#include "common/os/terminal.h"

enum { MOST_TOLD = 100, MOST_IN_REASON = 3 };

/* What was refused, without the name of the user or the object. The caller frees it. */
static char *describe(const struct request *request)
{
    AUTO_FREE char *message = json_get_string(buffer_text(&request->answer.document), "message");
    const char *missing = strstr(message, "\" cannot ");
    if (missing)
        return string_copy(missing + strlen("\" cannot "));
    AUTO_FREE char *asked = request_describe(request);
    return string_format("%s (%s)", asked, message);
}

static void on_answer(void *context, const struct request *request)
{
    struct refusals *self = context;
    if (!request->lacks_permission || request->author != AUTHOR_SUBJECT ||
        self->told.count == MOST_TOLD)
        return;
    AUTO_FREE char *what = describe(request);
    if (!map_put(&self->told, text_of(what), self))
        terminal_tell("the subject may not %s", what);
}

void refusals_start(struct refusals *self, struct fakeapi *api)
{
    static const struct observer observer = {.on_answer = on_answer};
    *self = (struct refusals){.api = api};
    fakeapi_observe(api, &observer, self);
}

void refusals_stop(struct refusals *self)
{
    if (self->api)
        fakeapi_ignore(self->api, self);
    map_clear(&self->told, NULL);
    self->api = NULL;
}

void refusals_explain(const struct refusals *self, char **reason)
{
    if (!self->told.count)
        return;
    AUTO_BUFFER out = {0};
    if (*reason)
        buffer_printf(&out, "%s; ", *reason);
    size_t count = 0;
    MAP_EACH (entry, &self->told) {
        if (count < MOST_IN_REASON)
            buffer_printf(&out, "%s %s", count ? ", nor" : "its service account may not",
                          entry->key.data);
        count++;
    }
    if (count > MOST_IN_REASON)
        buffer_printf(&out, ", nor do %zu more", count - MOST_IN_REASON);
    string_replace(reason, buffer_take(&out));
}
