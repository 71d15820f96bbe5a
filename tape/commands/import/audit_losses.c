#include "tape/commands/import/audit_losses.h"

#include "common/json/write.h"

struct tally {
    long long counts[LOSS_KINDS];
    nanoseconds first, last;
};

static const struct {
    const char *one, *many, *rest;
} wordings[LOSS_KINDS] = {
    [LOSS_MISSING] = {"write is", "writes are", "missing, as the log does not show the object"},
    [LOSS_GUESSED] = {"write was", "writes were",
                      "guessed from the request, as the log does not show the answer"},
    [LOSS_IN_DOUBT] = {"write", "writes",
                       "may have taken effect, but had a server error or no logged end"},
    [LOSS_EXPIRED] = {"object was", "objects were",
                      "taken to expire after an hour, which no log shows"},
    [LOSS_UNREADABLE] = {"entry is", "entries are", "cut too short to tell what was written"},
};

void audit_losses_free(struct audit_losses *losses)
{
    map_clear(&losses->resources, free);
    string_list_free(&losses->streams);
}

void audit_losses_count(struct audit_losses *losses, struct text storage, enum loss loss,
                        nanoseconds time)
{
    struct tally *tally = map_get(&losses->resources, storage);
    if (!tally) {
        tally = NEW(struct tally);
        tally->first = NEVER;
        map_put(&losses->resources, storage, tally);
    }
    tally->counts[loss]++;
    tally->first = MIN(tally->first, time);
    tally->last = MAX(tally->last, time);
}

void audit_losses_add_stream(struct audit_losses *losses, struct text storage, uint32_t stream)
{
    while (losses->streams.count <= stream)
        VECTOR_PUSH(&losses->streams, NULL);
    if (!losses->streams.items[stream])
        losses->streams.items[stream] = text_copy(storage);
}

static nanoseconds first_loss(const struct audit_losses *losses, struct text storage)
{
    const struct tally *tally = map_get(&losses->resources, storage);
    return tally ? tally->first : NEVER;
}

void audit_losses_write(const struct audit_losses *losses, struct importer *importer)
{
    MAP_EACH (resource, &losses->resources) {
        const struct tally *tally = resource->value;
        importer->last = MAX(importer->last, tally->last);
        for (size_t loss = 0; loss < LOSS_KINDS; loss++) {
            long long count = tally->counts[loss];
            if (!count)
                continue;
            AUTO_FREE char *message = string_format(
                "%lld %s %s", count, count == 1 ? wordings[loss].one : wordings[loss].many,
                wordings[loss].rest);
            importer_write_problem(importer, resource->key.data, message);
        }
    }
    for (uint32_t stream = 0; stream < losses->streams.count; stream++) {
        nanoseconds own = first_loss(losses, text_of(losses->streams.items[stream]));
        nanoseconds shared = first_loss(losses, ANY_RESOURCE), from = MIN(own, shared);
        if (from == NEVER)
            continue;
        AUTO_BUFFER gap = {0};
        json_write(&gap, "{'from':%s,'reason':%s}", time_format(MAX(from, importer->start), 9).text,
                   own <= shared ? "the audit log does not show all that happened"
                                 : "an entry of the audit log is cut short");
        importer_write_event(
            importer, (struct record){RECORD_GAP, stream, importer->last, 0, buffer_text(&gap)});
    }
}
