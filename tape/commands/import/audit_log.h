/* The entries of an audit log that matter, each once and in order.
 *
 * They are held in memory and sorted, as the logs of several apiservers come one after the other
 * and the clouds give the newest first. They are never put in a file, since they are not redacted.
 */
#pragma once

#include "common/base/times.h"
#include "fakeapi/schema/catalog.h"

enum audit_verb {
    AUDIT_OTHER,
    AUDIT_GET,
    AUDIT_LIST,
    AUDIT_CREATE, /* this and all that follow are writes */
    AUDIT_UPDATE,
    AUDIT_PATCH,
    AUDIT_BIND,
    AUDIT_EVICT, /* this and all that follow are deletions */
    AUDIT_DELETE,
    AUDIT_DELETE_COLLECTION,
};

/* One request. Its texts lie in `data`, and are absent where the log does not show them. */
struct audit_entry {
    enum audit_verb verb;
    nanoseconds received, time; /* when it began and ended */
    struct text id, agent, uri;
    struct text api_version, plural, subresource, namespace, name;
    struct text storage; /* the same for all versions and aliases of a resource */
    struct text request, response;
    struct text status; /* of the answer, which even the level Metadata has */
    bool shows_request; /* so that an absent one means that none was sent */
    bool was_mutated;   /* by an admission webhook */
    bool is_in_doubt;   /* the server failed in a way that does not rule the write out */
    bool is_beginning;  /* the stage RequestReceived, which stands in if no end is logged */
    bool is_cut_short;  /* without `plural`, too little is left to say what it was */
    /* For sorting. */
    nanoseconds place;
    int64_t arrival;
    char data[];
};

static inline bool audit_is_write(const struct audit_entry *entry)
{
    return entry->verb >= AUDIT_CREATE;
}

static inline bool audit_is_deletion(const struct audit_entry *entry)
{
    return entry->verb >= AUDIT_EVICT;
}

/* All zeros but for the catalog, which it borrows, is an empty log. */
struct audit_log {
    const struct catalog *catalog;
    VECTOR(struct audit_entry *) entries;
    struct map ids;     /* of the whole ends of requests: "ID", and "ID MILLISECOND" */
    struct map cut_ids; /* of those that are cut short */
    nanoseconds latest; /* the time of the entry that was read last */
    long long trend;    /* above zero if most entries are older than the one before */
    long long seen, cut_short;
    long long foreign; /* lines and messages that are not audit events */
    char *cluster;     /* that the first export to name one came from */
    bool lacks_rest;   /* the last export says that its query has more results */
};

void audit_log_free(struct audit_log *log);

/* Copies what matters of an audit.k8s.io Event, which is compact JSON. */
bool audit_log_add(struct audit_log *log, struct text event, struct error *error);

/* The same for the whole members of an event that broke off, which may be none. */
void audit_log_add_part(struct audit_log *log, struct text part);

/* Puts the entries in the order in which they took effect. None may be added afterwards. */
void audit_log_sort(struct audit_log *log);

/* The value of a parameter of the entry's query, or "". The caller frees it. */
char *audit_parameter(const struct audit_entry *entry, const char *name);

/* The `storage` of such entries. The caller frees it. */
char *audit_storage(const struct catalog *catalog, struct text api_version, struct text plural);

/* Whether the answer is a whole object, and not a Status, a list or a part of one. */
bool audit_shows_object(const struct audit_entry *entry);
