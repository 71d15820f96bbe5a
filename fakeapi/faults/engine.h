/* What the fault engine holds, and what a kind of fault can do with it. */
#pragma once

#include "fakeapi/faults/fault.h"

struct faults {
    struct fakeapi *api;
    fault_list all;                                       /* also those that have ended */
    TAILQ_HEAD(waiting_requests, request) paused, slowed; /* until a fault ends; for a time */
    int last_id;
    size_t disposed;  /* how many of `all` are disposable and removed */
    nanoseconds time; /* on the run's clock; negative until that starts */
    bool is_real_time, is_winding_down;
    nanoseconds origin; /* of the run's clock, while it is real time */
    struct timer next_start;

    /* For each client and resource that a gap has hit and that has not been listed since: the
     * newest version, an int64_t, that a watch cannot resume from. */
    struct map lost;

    /* Kills the subject and starts it again. NULL if there is none. */
    void (*restart)(void *context);
    void *restart_context;
};

/* The seed of all its choices. */
uint64_t fault_seed(const struct fault *fault);

/* Applies nth=, count= and chance= to something that matches. */
bool fault_chooses(struct fault *fault);

/* Counts that it has fired, and tells the observers. */
void fault_note(struct fault *fault, const char *target);

/* The same, when it has met a request. */
void fault_note_request(struct fault *fault, const struct request *request);

/* Whether it matches and chooses the watch that `request` opened. If so, that is noted. */
bool fault_chooses_watch(struct fault *fault, const struct request *request);

/* Where the requests that it holds wait, among those of other faults. */
struct waiting_requests *fault_queue(const struct fault *fault);

/* Keeps a request waiting: for the fault's `span`, or without one until the fault ends. */
void fault_keep_waiting(struct fault *fault, struct request *request);

/* Lets a waiting request go on. It may be freed by the time this returns. */
void faults_resume_request(struct request *request);

/* Takes a request out of its queue, if it is in one. */
void faults_forget_request(struct request *request);
