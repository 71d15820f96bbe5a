/* What a plan does to objects, and where it aims its faults. Two failures with one symptom and the
 * same causes are different ones if each needs a trait that the other does not.
 *
 * A set of traits has a bit for each. */
#pragma once

#include "common/base/buffer.h"
#include "explore/plan.h"

unsigned traits_of(const struct plan *plan);

/* Whether a plan that has the traits `present` does all that `needed` stand for. */
bool traits_include(unsigned present, unsigned needed);

/* The plan without the lines that include any of those traits. The caller frees it. */
struct plan traits_remove(const struct plan *plan, unsigned traits);

/* Appends their names: `first` before the first, and `joint` before each other. */
void traits_write(struct buffer *out, unsigned traits, const char *first, const char *joint);

/* Takes from the front of `rest` what `traits_write` would have written. */
unsigned traits_take(struct text *rest, const char *first, const char *joint);
