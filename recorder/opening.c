/* Makes the tape; or, with --append, learns from the one that is there where to go on. */
#include "common/json/write.h"
#include "common/os/file.h"
#include "recorder/session.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *settings_fingerprint(struct session *session)
{
    AUTO_BUFFER filter = {0};
    filter_describe(&session->options->filter, &filter);
    return redactor_fingerprint(session->redactor, buffer_text(&filter));
}

bool session_open_tape(struct session *session)
{
    if (session->writer)
        return true;
    AUTO_BUFFER header = {0};
    AUTO_BUFFER filter = {0};
    json_write(&header, "{'source':'record','kubernetes':%s,'cluster':%s,'settings':%s}",
               session->kubernetes, session->cluster, settings_fingerprint(session));
    filter_describe(&session->options->filter, &filter);
    if (filter.size)
        json_edit_string(&header, "filter",
                         redactor_anonymises(session->redactor) ? "(withheld)" : filter.data);
    redactor_describe(session->redactor, &header);
    session->writer = tape_create(session->options->output, buffer_text(&header), session->error);
    if (!session->writer)
        session_give_up(session, OUTCOME_BAD_INPUT);
    return session->writer != NULL;
}

static void recall(void *context, const struct record *record)
{
    struct session *session = context;
    progress_tell(&session->progress, "reading %s", session->options->output);
    if (record->type == RECORD_RESOURCE) {
        struct capture *capture = capture_new(session, record->json);
        capture->whole_until = record->time;
    } else if (record->type == RECORD_NOTE) {
        session_recall_note(session, record->json);
    } else if (record->type != RECORD_READY) {
        capture_recall(session->captures.items[record->stream], record);
    } else {
        session->has_start = true;
        JSON_ELEMENTS (number, json_get(record->json, "unordered")) {
            size_t stream = (size_t)json_get_integer(number.value, "", -1);
            if (stream < session->captures.count) {
                session->captures.items[stream]->is_ordered = false;
                session->captures.items[stream]->revision = 0;
            }
        }
    }
}

bool session_reopen_tape(struct session *session)
{
    const char *path = session->options->output;
    struct stat status;
    /* An empty file is all that is left of a recorder that was killed at its very start. */
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
        unlink(path);
    if (access(path, F_OK) != 0)
        return true;
    session->is_continued = true;
    session->writer = tape_reopen(path, recall, session, session->error);
    progress_clear(&session->progress);
    if (!session->writer)
        return false;
    VECTOR_EACH (capture, &session->captures)
        (*capture)->gap_reason = "the recorder was not running";
    struct text header = tape_extent(session->writer).header;
    struct text settings = json_get_word(header, "settings");
    if (!settings.size)
        return fail(session->error, "%s did not come straight from `record`, so it cannot go on",
                    path);
    /* Times on a tape must not run backwards, even if the system's clock has. */
    session->clock->epoch =
        MAX(session->clock->epoch, tape_extent(session->writer).end - session->clock->now);
    return text_is(settings, settings_fingerprint(session)) ||
           fail(session->error,
                "%s was recorded with other filters, redaction or --key; --append needs the same, "
                "which `kubetape tape info` shows. Without --key, the key is the file .%s.key "
                "beside the tape",
                path, path_name(path));
}
