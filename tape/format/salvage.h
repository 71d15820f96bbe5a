/* What is left of a damaged tape. It is found without LMDB, whose pages may be lost: each value is
 * a frame that lies in one piece, proves itself by its checksum, and says what it is. */
#pragma once

#include "tape/format/layout.h"

struct salvage;

/* `facts` must have the size of the file. They then describe the records up to the first that is
 * lost. */
struct salvage *salvage_scan(int descriptor, const char *path, struct tape_facts *facts,
                             struct error *error);
void salvage_free(struct salvage *salvage);

/* The frame of the block that starts with this record, borrowed; or no text. */
struct text salvage_block(const struct salvage *salvage, uint64_t start);
