/* Reads and checks LMDB's pages. LMDB trusts them and no checksum covers them, so it would fault on
 * a page that is damaged, or that a writer is using again. Here each is copied from the file and
 * checked before use. LMDB itself only writes, and only to a file that has passed `pages_check`.
 *
 * Pages 0 and 1 are meta pages. Each names a state: a transaction's number, and the roots of the
 * tree of values and the tree of free pages. LMDB opens the one with the higher number. The pages
 * of older states linger, with sound checksums, so one wrong bit could pass an old tape off as the
 * whole. These hold of a sound file, and rule that out:
 *
 * 1. No page is used twice, or both used and free. So no pointer leads to an older state's page.
 * 2. Free pages are listed under the transaction that freed them, and the last list is the state's
 *    own. It has the other state's root. So the other state is the earlier one.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Whether the file starts with a meta page. */
bool pages_are_lmdb(int descriptor);

/* Replaces `value` with the key's in the newest state. The result says nothing if a writer has
 * committed meanwhile. */
bool pages_get(int descriptor, struct text key, struct buffer *value, struct error *error);

/* `is_thorough` adds what only a writer relies on, at the cost of a read for each block. A failure
 * says nothing if a writer has committed meanwhile. */
bool pages_check(int descriptor, bool is_thorough, struct error *error);

/* The meta pages at one moment. Each commit changes them. */
enum { META_BYTES = 256 };
struct meta_copy {
    size_t page_size;
    char bytes[2][META_BYTES];
};

/* All zeros if they cannot be read. */
struct meta_copy pages_copy_metas(int descriptor);
bool pages_have_changed(int descriptor, const struct meta_copy *copy);

/* Updates the one page that a commit has written, so that any other change still shows. */
void pages_note_commit(int descriptor, struct meta_copy *copy);

/* After a failed write of a meta page, LMDB leaves the new roots there under the old number, which
 * breaks 2. So a writer puts its copy back. */
void pages_restore_metas(int descriptor, const struct meta_copy *copy);
