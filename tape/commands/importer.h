/* What the readers of each kind of input share. */
#pragma once

#include "fakeapi/schema/catalog.h"
#include "tape/commands/audit_log.h"
#include "tape/redact.h"
#include "tape/tape.h"

struct importer {
    struct catalog catalog;
    struct tape_writer *writer;
    struct redactor *redactor;
    struct map streams; /* by "APIVERSION KIND", to a uint32_t */
    struct audit *audit;
    nanoseconds start, last;
    nanoseconds newest_stamp; /* in the objects that came with no time */
    bool has_times, is_ready;
    long long objects, events, guessed, misfits;
    struct error first_misfit;
    size_t stray_line; /* the first that is not JSON, which only an audit log may have; or 0 */
    struct error stray_error;
};

/* The plural that a line of an export needs not state. The caller frees it. */
char *usual_plural(const struct catalog *catalog, struct text object);

/* Of the times in a value that say when something was done, as opposed to when it is due. */
nanoseconds newest_stamp(struct text value);

/* `plural` is "" if the input does not say. */
uint32_t importer_stream(struct importer *importer, struct text object, const char *plural);

/* Ends the starting state, unless that has been done, and then writes the record. */
void importer_write_event(struct importer *importer, struct record record);

/* Says on standard error and on the tape what the tape lacks. It comes after the first event. */
void importer_write_problem(struct importer *importer, const char *resource, const char *message);

/* Works out events from the requests of an audit log. It borrows the importer, and copies what it
 * keeps of objects. */
struct audit *audit_new(struct importer *importer);
void audit_free(struct audit *audit);

/* The object is in the starting state. */
void audit_know(struct audit *audit, struct text object, uint32_t stream);

/* Where its entries are to be added. It is the audit's. */
struct audit_log *audit_log_of(struct audit *audit);

/* Writes the events, and says on standard error and on the tape what it could not use. */
bool audit_finish(struct audit *audit, struct error *error);
