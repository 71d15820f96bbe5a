/* A write on its way from its verb to the store, through the phases that request.h draws.
 *
 * The verb reads the request and the stored object, and begins the write with two steps of its own.
 * From then on all that the write knows is in here, so that it can wait between any two steps. */
#pragma once

#include "fakeapi/admission/attributes.h"

struct write;

/* Each returns false if it has put a failure into the answer. */
struct write_steps {
    /* PHASE_PREPARE: applies the server's own rules to what admission has made, and validates the
     * outcome. It changes nothing but the write. If it waits it is called again. It may be NULL. */
    bool (*prepare)(struct write *write);
    /* PHASE_COMMIT: changes the store, and gives the answer. It never waits. */
    bool (*commit)(struct write *write);
    /* The write holds only if `stored` is still the store's when it commits; else it starts again.
     */
    bool rests_on_stored;
};

/* Its request owns it, and it owns all that it points to but that request and its steps. */
struct write {
    struct request *request;
    const struct write_steps *steps;
    struct admission admission;
    struct object *stored; /* that the verb has read, or NULL */
    tree *parent;          /* of a write to a Scale: `stored`, in the request's version */
    tree *result;          /* what `prepare` wants stored, or NULL */
    bool has_waited;

    /* Deleting a collection is a write for each object. These last from one to the next. */
    size_t deleted;
    struct buffer list_metadata;
};

/* The request's, made on first use. */
struct write *write_of(struct request *request);

/* Ends PHASE_EXECUTE. It retains `stored` and both trees, each of which may be NULL. Returns true.
 */
bool write_begin(struct request *request, const struct write_steps *steps, enum operation operation,
                 struct object *stored, tree *object, tree *old);

/* Runs the phase that the write is in, and enters the next unless it has an answer or waits. */
void write_advance(struct write *write);

/* Forgets the write and any answer, and goes back to PHASE_EXECUTE. */
void write_start_again(struct write *write);
