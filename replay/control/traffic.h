/* Who has asked what: the recent requests, the clients, the totals, and a log for people. */
#pragma once

#include "fakeapi/fakeapi.h"

#include <stdio.h>

enum { TRAFFIC_KEPT = 10000 };

/* Never a body, which may hold a secret. It owns its strings, except `verb`. */
struct exchange {
    uint64_t id;
    nanoseconds arrived, answered; /* the second is negative until then */
    int code;                      /* 0 if there was no answer */
    int fault;                     /* the last that touched it, or 0 */
    bool is_subject;
    const char *verb;
    char *client, *method, *target, *resource, *namespace, *name, *summary;
};

/* All that use one User-Agent. */
struct seen_client {
    bool is_subject;
    uint64_t requests, unanswered;
    uint64_t last_request; /* its id */
    nanoseconds last_seen;
};

struct tally {
    const char *verb;
    char *resource;
    bool is_custom;
    int code;
    uint64_t count;
    nanoseconds time;
};

struct traffic {
    struct fakeapi *api;
    FILE *log;                         /* or NULL */
    struct exchange *recent;           /* a ring, by id */
    uint64_t forgotten;                /* the history starts after this id */
    struct map clients;                /* by User-Agent */
    struct map tallies;                /* by verb, resource and code */
    size_t clients_kept, tallies_kept; /* by the last sweep of each */
};

/* `api` and `log` are borrowed. It must not move until it is stopped. */
void traffic_start(struct traffic *traffic, struct fakeapi *api, FILE *log);
void traffic_stop(struct traffic *traffic);

/* NULL if it is no longer kept. The next request may take its place. */
const struct exchange *traffic_find(const struct traffic *traffic, uint64_t id);

/* The first appends an exchange as JSON, and the second makes a line of the log of that. */
void exchange_write(const struct exchange *exchange, const struct clock *clock, struct buffer *out);
void exchange_explain(struct text json, struct buffer *out);
