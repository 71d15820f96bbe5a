/* Sets what the subject did with a tape's pods beside what the recorded scheduler did. */
#pragma once

#include "replay/withholding/withholding.h"

/* As the `summarise` of a withholder. */
void withholding_summarise(const struct withholding *self, struct buffer *lines,
                           struct buffer *json);
