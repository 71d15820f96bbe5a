/* Writes one resource's stream to a tape. After a gap it writes what differs from before. */
#pragma once

#include "common/kube/reflector.h"
#include "common/map.h"
#include "recorder/tape.h"

struct capture {
    /* The owner fills in these. */
    struct tape_writer *writer;
    char *name; /* "deployments.apps" */
    char *path; /* of the collection */
    char *api_version, *kind;
    uint32_t stream;
    /* The first list is on the tape, or has failed for good or for too long. */
    void (*on_started)(void *context);
    void (*on_problem)(void *context, const struct capture *capture, const char *problem);
    void *context;

    bool has_started, has_listed;
    int64_t first_revision; /* of the first list, if it is a number */
    uint64_t events;        /* since the first list */

    struct clock *clock;
    struct reflector *reflector;
    struct map known;
    uint64_t list_number;
    int failures; /* in a row */
};

void capture_start(struct capture *capture, struct api_client *client);

/* Frees the capture and its strings. */
void capture_free(struct capture *capture);
