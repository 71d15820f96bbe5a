/* One fault: its kind, the words that describe it, and what it has done. */
#pragma once

#include "fakeapi/request/request.h"

struct delivery;
struct fault;

enum fault_class {
    FAULT_DELIVERY, /* changes what watches are shown, while it is in force */
    FAULT_REQUEST,  /* changes what requests get, while it is in force */
    FAULT_ACTION,   /* does something at a moment */
};

struct fault_kind {
    const char *name;
    enum fault_class class;

    /* What the rest of the program must know of it. */
    bool is_out_of_contract; /* no real apiserver does this */
    bool is_mode;          /* it counts once in force, as a correct subject may never provoke it */
    bool holds;            /* things wait until it ends, and can be let through one by one */
    bool ends_watches;     /* so that the subject needs time to catch up */
    bool cuts_watches;     /* while it is in force, new ones too */
    bool refuses;          /* while it is in force, the subject may get nowhere */
    bool lists_past;       /* it answers lists from the store's history */
    bool needs_subject;    /* it acts on the subject's process */
    bool needs_own_store;  /* it cannot act on a real cluster */
    bool counts_window;    /* its window= is a number of events, and not a time */
    const char *recreates; /* the collection whose objects it replaces, or NULL */

    const char *required; /* the key that it cannot do without, or NULL */
    const char *keys;     /* all that it takes, comma-separated */
    const char *summary;

    /* Refuses values that make no sense for this kind. It may be NULL. */
    bool (*check)(const struct fault *fault, struct error *error);

    /* The one or two that the kind needs. `bits` are seeded, and differ from event to event. */
    void (*on_event)(struct fault *fault, const struct change *change, uint64_t bits,
                     struct delivery *delivery);
    bool (*wants_request)(const struct request *request);             /* beyond the match keys */
    bool (*on_request)(struct fault *fault, struct request *request); /* true if it must wait */
    void (*on_start)(struct fault *fault);
    void (*on_end)(struct fault *fault);
};

/* Ended by one whose name is NULL. */
extern const struct fault_kind fault_kinds[];

/* A string that was not given is NULL. */
struct fault {
    const struct fault_kind *kind;
    char *text; /* as it was written */

    char *resources, *verbs; /* comma-separated */
    char *namespace, *name, *client, *webhook;
    selector labels;
    bool only_pinned;

    nanoseconds at, lasts, every; /* `at` is negative if it was not given; the others 0 */
    int64_t nth, count;
    double chance;

    nanoseconds span; /* by=, behind=, down=, or a window= of time */
    int64_t window, code, retry_after;
    char *reason, *message, *cause, *node;
    bool commits, is_optional, deletes_pods;

    /* The engine's. */
    struct fakeapi *api;
    int id;
    bool has_begun, is_active, is_removed;
    bool is_disposable; /* nobody keeps it once it is removed; whoever adds it may say so */
    int64_t summed;     /* how many removed faults it stands for; 0 if it is a fault itself */
    nanoseconds started, ended;
    int64_t matched, fired;
    uint64_t touched;         /* the request that it is being noted for, or 0 */
    int64_t touched_revision; /* the same, of a change */
    int64_t releases;         /* held events that may pass */
    struct timer end, repeat, revive;
    struct object *removed; /* until it is created again */
};

typedef VECTOR(struct fault *) fault_list;

/* "KIND KEY=VALUE...". The caller frees the result, which is NULL on failure. */
struct fault *fault_parse(const char *text, struct error *error);
void fault_free(struct fault *fault);

/* Adds the faults of a file, which has one on each line, and comments after "#". */
bool fault_read_plan(const char *path, string_list *texts, struct error *error);

/* Whether the match keys accept a request. */
bool fault_matches_request(const struct fault *fault, const struct request *request);

/* Whether they accept the watch that `request` opened. */
bool fault_matches_watch(const struct fault *fault, const struct request *request);

/* Whether they accept the object of an event. */
bool fault_matches_object(const struct fault *fault, const struct object *object);

/* Fails unless each of the comma-separated words is one of RBAC's verbs. */
bool fault_check_verbs(struct text verbs, struct error *error);

/* The comma-separated values of a key that has only a few; or NULL. */
const char *fault_key_words(struct text key);

/* Fails if resource= names something that is not served. */
bool fault_check_resources(const struct fault *fault, const struct catalog *catalog,
                           struct error *error);

/* Parses match keys alone, for whoever wants to pick out requests. It is freed likewise. */
struct fault *fault_parse_pattern(const char *text, struct error *error);

/* Whether it waits for requests. An action that can do so does if it has a key to match them by. */
bool fault_picks_requests(const struct fault *fault);

/* Whether the run is worth nothing as a test of this fault. */
bool fault_proves_nothing(const struct fault *fault);

/* Whether it has fired as often as count= or nth= allows. */
bool fault_is_spent(const struct fault *fault);

/* The `reason` of a Status with this code, or "". */
const char *fault_usual_reason(int64_t code);

/* Whether it needs the past, or the labels of an object that a request only names. */
bool fault_reads_store(const struct fault *fault);
