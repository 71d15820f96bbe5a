#include "tools/reference/controller_bugs.h"

const struct bug controller_bugs[] = {
    [NO_RETRY] = {"no-retry", "give up when a write fails"},
    [FEW_RETRIES] = {"few-retries", "give up after three failures in a row"},
    [IGNORE_CONFLICTS] = {"ignore-conflicts",
                          "after a conflict, wait for an event that it then filters out"},
    [REMEMBER_HELPER] = {"remember-helper", "make another helper if a create seemed to fail"},
    [STATUS_FIRST] = {"status-first", "note a generation as done before doing the work"},
    [MISS_DELETIONS] = {"miss-deletions", "overlook the deletions that a new list reveals"},
    [TRUST_POD_CACHE] = {"trust-pod-cache", "scale down by its cache, and ignore new pods"},
    [TRUST_FLEET_CACHE] = {"trust-fleet-cache", "delete pods by a cached fleet, however old"},
    [FORGET_ON_RESTART] = {"forget-on-restart", "look after only the fleets that it saw as new"},
    [DELETE_BY_NAME] = {"delete-by-name", "delete a pod without naming its UID"},
    [COUNT_PASSES] = {"count-passes", "change the status on every pass, which prompts the next"},
    [REQUEUE_AT_ONCE] = {"requeue-at-once", "write the same status again and again"},
    [KEEP_FINALIZER] = {"keep-finalizer", "never remove its finalizer"},
    {0},
};
