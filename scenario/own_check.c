#include "scenario/own_check.h"

#include "common/os/file.h"
#include "replay/subject/log.h"

static void on_exit_of_check(void *check, UNUSED int status)
{
    ((struct own_check *)check)->has_exited = true;
}

bool own_check_start(struct own_check *check, struct run *run, const char *command,
                     const char *path, struct error *error)
{
    static const struct participant_events events = {.on_exit = on_exit_of_check};
    check->folder = folder_create_temporary(error);
    if (!check->folder)
        return false;
    check->log = string_format("%s/output", check->folder);
    check->options = (struct participant_options){.log = check->log, .is_companion = true};
    AUTO_FREE char *place = path_beside(path, ".");
    const char *words[] = {"/bin/sh", "-c",  "cd -- \"$1\" || exit 126; eval \"$2\"",
                           "check",   place, command};
    ARRAY_EACH (word, words)
        VECTOR_PUSH(&check->options.command.words, string_copy(*word));
    return participant_open(&check->participant, &check->options, &run->harness, error) &&
           participant_start(&check->participant, &events, check, error);
}

void own_check_write_output(const struct own_check *check, struct buffer *out)
{
    AUTO_BUFFER tail = {0};
    log_write_tail(&tail, check->log);
    AUTO_FREE char *masked = redact_credentials(buffer_string(&tail));
    TEXT_EACH (line, text_of(masked), '\n') {
        if (line.size) {
            buffer_separate(out, " | ");
            buffer_append(out, line);
        }
    }
}

void own_check_stop(struct own_check *check)
{
    participant_close(&check->participant);
    if (check->folder)
        folder_remove(check->folder);
    string_list_free(&check->options.command.words);
    free(check->folder);
    free(check->log);
    *check = (struct own_check){0};
}
