/* Writes the tape of an import, whichever kind of input its objects come from. */
#pragma once

#include "fakeapi/schema/catalog.h"
#include "tape/redact.h"
#include "tape/tape.h"

struct importer {
    struct catalog catalog;
    struct tape_writer *writer;
    struct redactor *redactor;
    struct map streams; /* by "APIVERSION KIND", to a uint32_t */
    nanoseconds start, last;
    nanoseconds newest_stamp; /* in the objects that came with no time */
    bool has_times, is_ready;
    long long objects, events, guessed, misfits;
    struct error first_misfit;
};

/* The plural that a line of an export needs not state. The caller frees it. */
char *usual_plural(const struct catalog *catalog, struct text object);

/* Of the times in a value that say when something was done, as opposed to when it is due. */
nanoseconds newest_stamp(struct text value);

/* `plural` is "" if the input does not say. */
uint32_t importer_stream(struct importer *importer, struct text object, const char *plural);

/* Adds an object to the starting state, which must not have ended. */
void importer_write_starting(struct importer *importer, struct text object, uint32_t stream);

/* Does nothing if it has ended. `otherwise` is its time, if the input has given none. */
void importer_end_start(struct importer *importer, nanoseconds otherwise);

/* Ends the starting state, and then writes the record. */
void importer_write_event(struct importer *importer, struct record record);

/* Says on standard error and on the tape what the tape lacks. It comes after the first event. */
void importer_write_problem(struct importer *importer, const char *resource, const char *message);
