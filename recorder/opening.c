#include "recorder/opening.h"

#include "common/json/write.h"
#include "common/os/file.h"
#include "common/os/terminal.h"
#include "recorder/capture.h"
#include "recorder/problems.h"
#include "tape/compaction.h"

#include <sys/stat.h>
#include <unistd.h>

/* A later --append should give the same masks, so their key is kept beside the tape. Its name is
 * hidden, so that a shell's "*" does not hand it on with the tape. */
bool opening_make_redactor(struct session *session)
{
    const char *tape = session->options->output;
    session->redaction = session->options->redaction;
    /* A key that is left lying would also undo the pseudonyms. */
    if (!session->redaction.key_file && !session->redaction.anonymises) {
        AUTO_FREE char *name = string_format(".%s.key", path_name(tape));
        session->own_key = path_beside(tape, name);
        session->has_made_key = access(session->own_key, F_OK) != 0;
        session->redaction.key_file = session->own_key;
    }
    session->redactor = redactor_new(&session->redaction, session->error);
    return session->redactor != NULL;
}

void opening_free_redactor(struct session *session)
{
    bool has_written =
        session->phase >= SESSION_LISTING && (session->has_start || session->is_continued);
    if (session->has_made_key && !has_written)
        unlink(session->own_key);
    free(session->own_key);
    redactor_free(session->redactor);
}

static struct fingerprint settings_fingerprint(const struct session *session, bool covers_masks)
{
    AUTO_BUFFER filter = {0};
    filter_describe(&session->options->filter, &filter);
    return redactor_fingerprint(session->redactor, buffer_text(&filter), covers_masks);
}

/* A tape of the first release has none. */
static bool has_masks(struct text header)
{
    return json_get_word(header, "keyId").size > 0;
}

static bool has_our_key(const struct session *session, struct text header)
{
    return text_is(json_get_word(header, "keyId"), redactor_key_id(session->redactor).text);
}

/* "keySince" tells a later run which objects still have the old masks, should this one end before
 * it has listed them all. */
static void change_key(struct session *session)
{
    nanoseconds now = session_now(session);
    AUTO_BUFFER header = {0};
    buffer_append(&header, tape_extent(session->writer).header);
    if (has_masks(buffer_text(&header))) {
        terminal_tell("%s was masked with another key than the one in %s; listing everything "
                      "again, with new masks",
                      session->options->output, session->redaction.key_file);
    } else {
        terminal_tell("%s is from a release that did not mask values, and what it holds stays "
                      "unmasked; listing everything again, with masks",
                      session->options->output);
        redactor_describe_since(session->redactor, now, &header);
    }
    json_edit_string(&header, "settings", settings_fingerprint(session, true).text);
    json_edit_string(&header, "keyId", redactor_key_id(session->redactor).text);
    json_edit_string(&header, "keySince", time_format(now, 9).text);
    tape_set_header(session->writer, buffer_text(&header));
}

bool opening_start_tape(struct session *session)
{
    if (session->writer) {
        if (!has_our_key(session, tape_extent(session->writer).header))
            change_key(session);
        return true;
    }
    AUTO_BUFFER header = {0};
    AUTO_BUFFER filter = {0};
    json_write(&header, "{'source':'record','kubernetes':%s,'cluster':%s,'settings':%s,'keyId':%s}",
               session->kubernetes, session->cluster, settings_fingerprint(session, true).text,
               redactor_key_id(session->redactor).text);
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
        problem_recall(session, record->json);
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

bool opening_reopen_tape(struct session *session)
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
    compaction_remove_leftover(session->writer);
    struct text header = tape_extent(session->writer).header;
    struct text settings = json_get_word(header, "settings");
    if (!settings.size)
        return fail(session->error, "%s did not come straight from `record`, so it cannot go on",
                    path);
    if (!text_is(settings, settings_fingerprint(session, has_masks(header)).text))
        return fail(session->error,
                    "%s was recorded with other filters, redaction or --key; --append needs the "
                    "same, which `kubetape tape info` shows",
                    path);
    nanoseconds key_since = NEVER;
    if (has_our_key(session, header) && !time_parse(json_get_word(header, "keySince"), &key_since))
        key_since = 0;
    VECTOR_EACH (capture, &session->captures) {
        (*capture)->gap_reason = "the recorder was not running";
        capture_rewrite_before(*capture, key_since, "the recorder went on with new masks");
    }
    /* New records must be later than the old ones, even if the system's clock has gone back. */
    nanoseconds earliest = tape_extent(session->writer).end + 1;
    session->clock->epoch = MAX(session->clock->epoch, earliest - session->clock->now);
    return true;
}
