/* Where the server asks the faults what to do with a request, a list or an event. */
#pragma once

#include "fakeapi/faults/fault.h"
#include "fakeapi/watch/delivery.h"

/* Lets faults see a request in one of its two fault phases, each fault once. If this returns true
 * the request waits, and its `go_on` is called later. */
bool faults_detain(struct request *request);

/* The revision at which a list that need not be exact is answered. */
int64_t faults_list_revision(const struct request *request);

extern const struct fault_hooks faults_request_hooks;
extern const struct delivery_hooks faults_delivery_hooks;
