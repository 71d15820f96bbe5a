#include "tape/format/pages.h"

#include "tape/format/layout.h"

#include <errno.h>
#include <lmdb.h>
#include <sys/stat.h>
#include <unistd.h>

/* The layout of LMDB's data version 1, in the machine's own byte order and word size. */
struct page_head {
    size_t number;
    uint16_t unused, kind;
    union {
        struct {
            uint16_t lower, upper; /* the room between the offsets of nodes and the nodes */
        };
        uint32_t length; /* of an overflow, in pages */
    };
};

struct tree {
    uint32_t page_size; /* in the free tree only */
    uint16_t flags, depth;
    size_t counts[4], root;
};

struct meta {
    struct page_head head;
    uint32_t magic, version;
    size_t address, map_size;
    struct tree free, values;
    size_t last_page, transaction;
};

/* Its key follows, and in a leaf its value or the number of the value's first page. */
struct node {
    uint32_t size;  /* in a branch, the low part of a page's number */
    uint16_t flags; /* and the high part */
    uint16_t key_size;
};

enum { BRANCH = 1, LEAF = 2, OVERFLOW = 4, META = 8, NODE_OVERFLOWS = 1, TREE_FLAGS = 0x7e };
enum { METAS = 2, SMALLEST_PAGE = 512, LARGEST_PAGE = 64 * 1024, DEEPEST_TREE = 32 };

/* Pages that were freed by the transaction that added them are never written. */
enum { MOST_UNWRITTEN = 1024 };

#define NO_PAGE SIZE_MAX
#define MAGIC 0xBEEFC0DE

struct walk {
    int descriptor;
    bool is_thorough, is_in_free_tree;
    size_t file_size, page_size;
    struct meta state, other;
    bool *is_claimed; /* by page */
    size_t last_list; /* the transaction of the last list of free pages */
    bool follows_other;
    struct error *error;
};

static bool senseless(const struct walk *walk, size_t page)
{
    return fail(walk->error, "page %zu, at byte %zu, makes no sense", page, page * walk->page_size);
}

static bool is_in_file(const struct walk *walk, size_t end)
{
    return end <= walk->file_size ||
           fail(walk->error, "it is cut short at byte %zu, and had at least %zu", walk->file_size,
                end);
}

static bool read_at(const struct walk *walk, size_t offset, void *into, size_t size)
{
    errno = EIO;
    return is_in_file(walk, offset + size) &&
           (pread(walk->descriptor, into, size, (off_t)offset) == (ssize_t)size ||
            fail(walk->error, "cannot read byte %zu: %s", offset, strerror(errno)));
}

/* `from` is the page that points to them. */
static bool claim(struct walk *walk, size_t from, size_t first, size_t count)
{
    size_t last = walk->state.last_page;
    if (first < METAS || first > last || count > last - first + 1)
        return senseless(walk, from);
    for (size_t page = first; page < first + count; page++) {
        if (walk->is_claimed[page])
            return fail(walk->error, "page %zu has two uses, one of them by page %zu", page, from);
        walk->is_claimed[page] = true;
    }
    return true;
}

static size_t word_at(const char *bytes)
{
    size_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The list is a count, then that many page numbers, falling. */
static bool check_free_list(struct walk *walk, size_t page, struct text key, struct text list)
{
    const size_t word = sizeof(size_t);
    if (key.size != word || word_at(key.data) <= walk->last_list || list.size < word ||
        word_at(list.data) >= list.size / word)
        return senseless(walk, page);
    walk->last_list = word_at(key.data);
    walk->follows_other = false;
    for (size_t i = 1, previous = NO_PAGE; i <= word_at(list.data); i++) {
        size_t freed = word_at(list.data + i * word);
        if (freed >= previous)
            return senseless(walk, page);
        if (!claim(walk, page, previous = freed, 1))
            return false;
        walk->follows_other |= freed == walk->other.values.root;
    }
    return true;
}

static bool check_overflow(struct walk *walk, size_t from, size_t first, struct text key,
                           size_t size)
{
    struct page_head head;
    size_t length = (sizeof head + size - 1) / walk->page_size + 1;
    size_t offset = first * walk->page_size;
    if (!claim(walk, from, first, length) || !is_in_file(walk, offset + sizeof head + size))
        return false;
    if (walk->is_thorough) {
        if (!read_at(walk, offset, &head, sizeof head))
            return false;
        /* Only a list of free pages can shrink where it lies. */
        if (head.number != first || head.kind != OVERFLOW || head.length < length ||
            (head.length > length && !walk->is_in_free_tree))
            return senseless(walk, first);
        if (head.length > length && !claim(walk, first, first + length, head.length - length))
            return false;
    }
    if (!walk->is_in_free_tree)
        return true;
    AUTO_FREE char *list = memory_allocate(size + 1);
    return read_at(walk, offset + sizeof head, list, size) &&
           check_free_list(walk, first, key, (struct text){list, size});
}

/* A branch or a leaf, read from the file. */
struct page {
    size_t number, nodes;
    bool is_leaf;
    struct page_head head;
    char *bytes;
};

static void page_free(struct page *page)
{
    free(page->bytes);
}

static bool read_page(const struct walk *walk, size_t number, int depth, struct page *page)
{
    size_t size = walk->page_size;
    *page = (struct page){.number = number, .is_leaf = depth == 1, .bytes = memory_allocate(size)};
    if (!read_at(walk, number * size, page->bytes, size))
        return false;
    struct page_head *head = &page->head;
    memcpy(head, page->bytes, sizeof *head);
    if (head->number != number || head->kind != (page->is_leaf ? LEAF : BRANCH) ||
        head->lower % 2 || head->lower <= sizeof *head || head->lower > head->upper ||
        head->upper > size)
        return senseless(walk, number);
    page->nodes = (head->lower - sizeof *head) / sizeof(uint16_t);
    return true;
}

/* A node that is known to lie within its page. */
struct entry {
    struct text key;
    struct text value; /* if it is in the page */
    size_t child;      /* the page that a branch points to, or on which the value starts */
    bool overflows;
    size_t value_size, node_size;
};

static bool read_entry(const struct walk *walk, const struct page *page, size_t index,
                       struct entry *entry)
{
    uint16_t offset;
    struct node node;
    memcpy(&offset, page->bytes + sizeof page->head + index * sizeof offset, sizeof offset);
    if (offset < page->head.upper || offset + sizeof node > walk->page_size || offset % 2)
        return senseless(walk, page->number);
    memcpy(&node, page->bytes + offset, sizeof node);
    size_t room = walk->page_size - offset;
    size_t inline_size = !page->is_leaf ? 0 : node.flags ? sizeof(size_t) : node.size;
    size_t size = sizeof node + node.key_size + inline_size;
    if (size > room || inline_size > room || (page->is_leaf && node.flags > NODE_OVERFLOWS))
        return senseless(walk, page->number);
    const char *key = page->bytes + offset + sizeof node;
    *entry = (struct entry){.key = {key, node.key_size},
                            .value = {key + node.key_size, inline_size},
                            .overflows = page->is_leaf && node.flags,
                            .value_size = node.size,
                            .node_size = size + size % 2};
    if (!page->is_leaf)
        entry->child = (size_t)((uint64_t)node.flags << 32 | node.size);
    else if (entry->overflows)
        entry->child = word_at(entry->value.data);
    return true;
}

static bool check_value(struct walk *walk, size_t page, const struct entry *entry)
{
    if (entry->overflows)
        return check_overflow(walk, page, entry->child, entry->key, entry->value_size);
    return !walk->is_in_free_tree || check_free_list(walk, page, entry->key, entry->value);
}

static bool check_page(struct walk *walk, size_t from, size_t number, int depth)
{
    SCOPED(page_free) struct page page = {0};
    if (!claim(walk, from, number, 1) || !read_page(walk, number, depth, &page))
        return false;
    size_t used = 0;
    for (size_t i = 0; i < page.nodes; i++) {
        struct entry entry = {0};
        if (!read_entry(walk, &page, i, &entry))
            return false;
        used += entry.node_size;
        if (page.is_leaf ? !check_value(walk, number, &entry)
                         : !check_page(walk, number, entry.child, depth - 1))
            return false;
    }
    return used == walk->page_size - page.head.upper || senseless(walk, number);
}

static bool check_tree(struct walk *walk, const struct tree *tree)
{
    size_t meta = walk->state.transaction % METAS;
    walk->is_in_free_tree = tree == &walk->state.free;
    if ((tree->flags & TREE_FLAGS) != (walk->is_in_free_tree ? MDB_INTEGERKEY : 0) ||
        tree->depth > DEEPEST_TREE || (tree->root == NO_PAGE) != !tree->depth)
        return senseless(walk, meta);
    return !tree->depth || check_page(walk, meta, tree->root, tree->depth);
}

static bool out_of_order(const struct walk *walk)
{
    return fail(walk->error, "pages 0 and 1 do not agree on which of its states is the newest");
}

static bool is_meta(const struct meta *meta)
{
    return meta->head.kind & META && meta->magic == MAGIC && meta->version == 1;
}

bool pages_are_lmdb(int descriptor)
{
    struct meta meta;
    return pread(descriptor, &meta, sizeof meta, 0) == sizeof meta && is_meta(&meta);
}

static bool read_metas(struct walk *walk)
{
    struct stat status = {0};
    fstat(walk->descriptor, &status);
    walk->file_size = (size_t)status.st_size;
    struct meta metas[METAS];
    if (!read_at(walk, 0, &metas[0], sizeof *metas))
        return false;
    size_t size = walk->page_size = metas[0].free.page_size;
    if (size < SMALLEST_PAGE || size > LARGEST_PAGE || (size & (size - 1)))
        return senseless(walk, 0);
    if (!read_at(walk, size, &metas[1], sizeof *metas))
        return false;
    if (!is_meta(&metas[1]) || metas[1].free.page_size != size)
        return senseless(walk, 1);
    size_t newer = metas[0].transaction < metas[1].transaction;
    walk->state = metas[newer];
    walk->other = metas[!newer];
    if (walk->state.transaction % METAS != newer ||
        (walk->state.transaction && walk->state.transaction != walk->other.transaction + 1))
        return out_of_order(walk);
    return walk->state.last_page <= walk->file_size / size + MOST_UNWRITTEN ||
           fail(walk->error, "it is cut short at byte %zu, or page %zu is wrong about its size",
                walk->file_size, newer);
}

bool pages_check(int descriptor, bool is_thorough, struct error *error)
{
    struct walk walk = {.descriptor = descriptor, .is_thorough = is_thorough, .error = error};
    if (!read_metas(&walk))
        return false;
    AUTO_FREE bool *is_claimed = memory_check(calloc(walk.state.last_page + 1, sizeof(bool)));
    walk.is_claimed = is_claimed;
    if (!check_tree(&walk, &walk.state.values) || !check_tree(&walk, &walk.state.free))
        return false;
    /* The first transaction has nothing to free. */
    bool is_newest = walk.state.transaction <= 1
                         ? walk.other.values.root == NO_PAGE
                         : walk.last_list == walk.state.transaction && walk.follows_other;
    return is_newest || out_of_order(&walk);
}

/* LMDB's order of keys. */
static bool is_after(struct text key, struct text other)
{
    int order = memcmp(key.data, other.data, MIN(key.size, other.size));
    return order ? order > 0 : key.size > other.size;
}

/* The last one whose key is not after `key`, or else the first. */
static bool find_entry(const struct walk *walk, const struct page *page, struct text key,
                       struct entry *entry)
{
    size_t low = 0, high = page->nodes;
    while (low + 1 < high) {
        size_t middle = low + (high - low) / 2;
        if (!read_entry(walk, page, middle, entry))
            return false;
        if (is_after(entry->key, key))
            high = middle;
        else
            low = middle;
    }
    return read_entry(walk, page, low, entry);
}

static bool read_value(const struct walk *walk, const struct entry *entry, struct buffer *value)
{
    if (!entry->overflows) {
        buffer_append(value, entry->value);
        return true;
    }
    size_t offset = entry->child * walk->page_size + sizeof(struct page_head);
    if (entry->child > walk->state.last_page || entry->value_size > LARGEST_BLOCK)
        return senseless(walk, entry->child);
    if (!read_at(walk, offset, buffer_reserve(value, entry->value_size), entry->value_size))
        return false;
    buffer_commit(value, entry->value_size);
    return true;
}

bool pages_get(int descriptor, struct text key, struct buffer *value, struct error *error)
{
    struct walk walk = {.descriptor = descriptor, .error = error};
    buffer_truncate(value, 0);
    if (!read_metas(&walk))
        return false;
    size_t number = walk.state.values.root;
    for (int depth = walk.state.values.depth; depth > 0; depth--) {
        SCOPED(page_free) struct page page = {0};
        struct entry entry = {0};
        if (!read_page(&walk, number, depth, &page) || !find_entry(&walk, &page, key, &entry))
            return false;
        if (page.is_leaf && text_equal(entry.key, key))
            return read_value(&walk, &entry, value);
        number = entry.child;
    }
    return fail(error, "it is missing");
}

struct meta_copy pages_copy_metas(int descriptor)
{
    _Static_assert(sizeof(struct meta) <= META_BYTES, "a copy holds all of a meta page");
    struct meta_copy copy = {0};
    if (pread(descriptor, copy.bytes[0], META_BYTES, 0) != META_BYTES)
        return (struct meta_copy){0};
    struct meta first;
    memcpy(&first, copy.bytes[0], sizeof first);
    copy.page_size = first.free.page_size;
    if (pread(descriptor, copy.bytes[1], META_BYTES, (off_t)copy.page_size) != META_BYTES)
        return (struct meta_copy){0};
    return copy;
}

bool pages_have_changed(int descriptor, const struct meta_copy *copy)
{
    struct meta_copy now = pages_copy_metas(descriptor);
    return memcmp(now.bytes, copy->bytes, sizeof now.bytes) != 0;
}

void pages_note_commit(int descriptor, struct meta_copy *copy)
{
    struct meta metas[METAS];
    for (size_t page = 0; page < METAS; page++)
        memcpy(&metas[page], copy->bytes[page], sizeof *metas);
    size_t written = (MAX(metas[0].transaction, metas[1].transaction) + 1) % METAS;
    struct meta_copy now = pages_copy_metas(descriptor);
    memcpy(copy->bytes[written], now.bytes[written], META_BYTES);
}

void pages_restore_metas(int descriptor, const struct meta_copy *copy)
{
    struct meta_copy now = pages_copy_metas(descriptor);
    for (size_t page = 0; page < METAS; page++)
        if (memcmp(now.bytes[page], copy->bytes[page], META_BYTES) != 0 &&
            pwrite(descriptor, copy->bytes[page], META_BYTES, (off_t)(page * copy->page_size)) < 0)
            return; /* a reader will then call the tape damaged, and it can be salvaged */
}
