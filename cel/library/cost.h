/* What Kubernetes charges for a call. Sums and products of costs stop at UINT64_MAX. */
#pragma once

#include "cel/library/overload.h"

enum { COST_OF_LIST = 10, COST_OF_MAP = 30, COST_OF_AUTHORIZING = 350 * 1000 };

uint64_t cost_add(uint64_t a, uint64_t b);
uint64_t cost_times(uint64_t a, uint64_t b);

/* Rounded up. */
uint64_t cost_scale(uint64_t size, double factor);

/* Of reading a string of this size once. */
uint64_t cost_scan(uint64_t size);

/* Of looking for a regular expression in a string. */
uint64_t cost_of_search(uint64_t string_size, uint64_t pattern_size);

uint64_t cost_of_selector(uint64_t size);

uint64_t cost_of_call(enum cel_price price, const struct cel_call *call, struct cel_value result);
