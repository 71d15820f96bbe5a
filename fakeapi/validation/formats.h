/* The formats that a custom resource's schema may give to a string. */
#pragma once

#include "common/base/text.h"

/* As in Kubernetes, every string is of a format that the release `minor` does not know. */
bool string_has_format(struct text string, const char *format, int minor);
