#include "recorder/problems.h"

#include "common/json/write.h"
#include "common/os/terminal.h"

static const bool is_told = true, is_untold = false;

static void write_note(struct session *session, struct text json)
{
    tape_append(session->writer, (struct record){RECORD_NOTE, 0, session_now(session), 0, json});
}

void problem_report(struct session *session, const char *title, const char *problem)
{
    const bool *before = map_put(&session->problems, text_of(title), (void *)&is_told);
    if (before && *before)
        return;
    progress_clear(&session->progress);
    terminal_tell("cannot follow %s: %s", title, problem);
    AUTO_FREE char *message = redactor_complaint(session->redactor, problem);
    AUTO_BUFFER note = {0};
    json_write(&note, "{'note':'problem','resource':%s,'message':%s}", title, message);
    if (!before)
        write_note(session, buffer_text(&note));
}

bool problem_resolve(struct session *session, const char *title)
{
    if (!map_remove(&session->problems, text_of(title)))
        return false;
    progress_clear(&session->progress);
    terminal_tell("the problem with %s is over", title);
    AUTO_BUFFER note = {0};
    json_write(&note, "{'note':'recovered','resource':%s}", title);
    write_note(session, buffer_text(&note));
    return true;
}

void problem_recall(struct session *session, struct text note)
{
    struct text kind = json_get_word(note, "note"), title = json_get_word(note, "resource");
    if (text_is(kind, "problem"))
        map_put(&session->problems, title, (void *)&is_untold);
    else if (text_is(kind, "recovered"))
        map_remove(&session->problems, title);
}
