#include "replay/engine/companions.h"

#include "common/os/file.h"

static void on_exit_of_companion(void *context, int status)
{
    const struct companion *companion = context;
    if (!status)
        return;
    AUTO_FREE char *how = process_describe(status);
    const char *name = path_name(companion->options.command.words.items[0]);
    companion->all->on_failure(companion->all->context, status,
                               string_format("the companion %s %s", name, how));
}

bool companions_start(struct companions *companions, const command_list *commands, const char *log,
                      struct harness *harness, struct error *error)
{
    static const struct participant_events events = {.on_exit = on_exit_of_companion};
    companions->items = memory_allocate((commands->count + 1) * sizeof *companions->items);
    VECTOR_EACH (command, commands) {
        struct companion *companion = &companions->items[companions->count];
        companions->count++;
        *companion = (struct companion){
            .options = {.command = *command, .log = log, .is_companion = true}, .all = companions};
        if (!participant_open(&companion->participant, &companion->options, harness, error) ||
            !participant_start(&companion->participant, &events, companion, error))
            return false;
    }
    return true;
}

void companions_close(struct companions *companions)
{
    VECTOR_EACH (companion, companions)
        participant_close(&companion->participant);
    free(companions->items);
    *companions = (struct companions){0};
}
