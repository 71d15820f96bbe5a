#include "tape/fold.h"

#include "common/json/write.h"
#include "tape/format/ledger.h"

struct fold {
    struct tape_writer *writer, *draft;
    struct tape_reader *reader;
    nanoseconds time;
    uint64_t record;
    /* It surveys what is to be folded, copies what of that still matters, and copies the rest. */
    enum { SURVEYING, COPYING_STATE, COPYING_EVENTS } stage;
    struct ledger ledger;
    nanoseconds newest; /* of what is folded */
    struct buffer ready;
    int64_t ready_revision;
    VECTOR(int64_t) revisions; /* the highest of each stream */
};

void fold_free(struct fold *fold)
{
    if (!fold)
        return;
    if (fold->draft)
        tape_discard(fold->draft);
    tape_reader_free(fold->reader);
    ledger_free(&fold->ledger);
    buffer_free(&fold->ready);
    free(fold->revisions.items);
    free(fold);
}

struct fold *fold_new(struct tape_writer *writer, nanoseconds time, uint64_t record,
                      struct error *error)
{
    struct fold *fold = NEW(struct fold);
    *fold = (struct fold){.writer = writer, .time = time, .record = record};
    if (tape_commit(writer, 0, error) && (fold->reader = tape_open(tape_path(writer), error)) &&
        tape_seek_before(fold->reader, time, record, error) &&
        (fold->draft = tape_draft(writer, error)))
        return fold;
    fold_free(fold);
    return NULL;
}

static void end_survey(struct fold *fold, struct place rest)
{
    tape_revisit(fold->reader, ledger_list(&fold->ledger), rest);
    ledger_free(&fold->ledger);
    fold->stage = COPYING_STATE;
}

static void survey(struct fold *fold, const struct record *record)
{
    struct place place = tape_place(fold->reader);
    if (fold->ready.size && (record->time > fold->time || place.record >= fold->record)) {
        end_survey(fold, place);
        return;
    }
    ledger_enter(&fold->ledger, record, place);
    fold->newest = MAX(fold->newest, record->time);
    if (record->type == RECORD_RESOURCE) {
        VECTOR_PUSH(&fold->revisions, 0);
    } else if (record->type == RECORD_READY) {
        buffer_append(&fold->ready, record->json);
        fold->ready_revision = record->revision;
    } else if (record_is_event(record)) {
        int64_t *highest = &fold->revisions.items[record->stream];
        *highest = MAX(*highest, record->revision);
    }
}

static void write_ready(struct fold *fold)
{
    JSON_ELEMENTS (number, json_get(buffer_text(&fold->ready), "unordered")) {
        size_t stream = (size_t)json_get_integer(number.value, "", -1);
        if (stream < fold->revisions.count)
            fold->revisions.items[stream] = 0;
    }
    VECTOR_EACH (revision, &fold->revisions)
        fold->ready_revision = MAX(fold->ready_revision, *revision);
    json_edit(&fold->ready, "folded", TEXT("true"));
    nanoseconds start = fold->time == NEVER ? fold->newest : MAX(fold->newest, fold->time);
    tape_append(fold->draft, (struct record){RECORD_READY, 0, start, fold->ready_revision,
                                             buffer_text(&fold->ready)});
    fold->stage = COPYING_EVENTS;
}

/* Gives TAPE_END once it has copied all that the reader knows of. */
static enum tape_status take_one(struct fold *fold, struct error *error)
{
    if (fold->stage == COPYING_STATE && !tape_is_recalling(fold->reader))
        write_ready(fold);
    struct record record;
    enum tape_status status = tape_read(fold->reader, &record, error);
    if (status == TAPE_END && fold->stage == SURVEYING) {
        struct place last = tape_place(fold->reader);
        end_survey(fold, (struct place){last.block, tape_facts(fold->reader)->records});
        return TAPE_RECORD;
    }
    if (status == TAPE_RECORD && fold->stage == SURVEYING)
        survey(fold, &record);
    else if (status == TAPE_RECORD && record.type != RECORD_READY)
        tape_append(fold->draft, record);
    return status;
}

enum tape_status fold_step(struct fold *fold, nanoseconds budget, struct error *error)
{
    nanoseconds deadline = time_monotonic() + budget;
    enum tape_status status;
    while ((status = take_one(fold, error)) != TAPE_ERROR) {
        if (status == TAPE_END) {
            if (tape_facts(fold->reader)->records == tape_extent(fold->writer).records)
                break;
            if (!tape_commit(fold->writer, 0, error) || !tape_refresh(fold->reader, error))
                return TAPE_ERROR;
            if (!tape_is_beside(fold->writer, fold->draft))
                return TAPE_END;
        } else if (time_monotonic() > deadline) {
            /* Little by little, so that the last step has no long wait for the disk. */
            return tape_write_back(fold->draft, error) ? TAPE_RECORD : TAPE_ERROR;
        }
    }
    if (status == TAPE_ERROR || !tape_complete_draft(fold->writer, fold->draft, error))
        return TAPE_ERROR;
    if (!tape_is_beside(fold->writer, fold->draft))
        return TAPE_END;
    if (!tape_replace(fold->writer, fold->draft, error))
        return TAPE_ERROR;
    fold->draft = NULL;
    return TAPE_END;
}
