/* Keys that an object has twice. Go takes the last of them, and json/scan.h finds the first. */
#pragma once

#include "common/base/buffer.h"

/* Adds the path of each repeat, such as "spec.containers[0].name". The list owns them. */
void json_list_repeats(struct text json, string_list *paths);

/* Appends `json`, which is compact, with only the last of each. */
void json_drop_repeats(struct buffer *out, struct text json);
