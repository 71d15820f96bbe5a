#include "tape/format/salvage.h"

#include "common/json/scan.h"

#include <errno.h>
#include <sys/mman.h>
#include <zstd.h>

struct found_block {
    uint64_t start, end; /* the number of its first record, and of the one after its last */
    nanoseconds latest;
    struct text frame;
};

struct salvage {
    struct text file;
    VECTOR(struct found_block) blocks; /* a block that grew may be there at several lengths */
    struct buffer summary;             /* the newest */
};

static void add_block(struct salvage *salvage, struct text frame, struct text plain)
{
    struct found_block block = {.frame = frame};
    block.start = tape_take_integer(&plain, BLOCK_HEAD);
    block.end = block.start;
    for (struct record record; plain.size; block.end++) {
        if (!tape_take_record(&plain, &record) || !record.json.size)
            return; /* it is an index */
        block.latest = MAX(block.latest, MIN(record.time, NEVER));
    }
    if (block.end > block.start)
        VECTOR_PUSH(&salvage->blocks, block);
}

static bool is_newer(struct text summary, struct text than)
{
    static const char *const rising[] = {"records", "end"};
    ARRAY_EACH (key, rising) {
        int64_t ours = json_get_integer(summary, *key, 0),
                theirs = json_get_integer(than, *key, -1);
        if (ours != theirs)
            return ours > theirs;
    }
    return json_get_bool(summary, "closed");
}

static void add_value(struct salvage *salvage, struct text frame, struct text plain,
                      struct buffer *header)
{
    struct error ignored;
    if (!text_starts(plain, "{") || !json_validate(&plain, &ignored)) {
        add_block(salvage, frame, plain);
    } else if (!json_get(plain, "records").size) {
        buffer_truncate(header, 0);
        buffer_append(header, plain);
    } else if (is_newer(plain, buffer_text(&salvage->summary))) {
        buffer_truncate(&salvage->summary, 0);
        buffer_append(&salvage->summary, plain);
    }
}

static void scan(struct salvage *salvage, struct buffer *header)
{
    static const char magic[] = {'\x28', '\xb5', '\x2f', '\xfd'};
    AUTO_BUFFER plain = {0};
    const char *at = salvage->file.data, *end = at + salvage->file.size;
    while ((at = memmem(at, (size_t)(end - at), magic, sizeof magic))) {
        struct text frame = {at, ZSTD_findFrameCompressedSize(at, (size_t)(end - at))};
        bool is_whole = !ZSTD_isError(frame.size) && tape_expand(frame, &plain);
        if (is_whole)
            add_value(salvage, frame, buffer_text(&plain), header);
        at += is_whole ? frame.size : 1;
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct found_block *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_blocks(const void *left, const void *right)
{
    const struct found_block *a = left, *b = right;
    return a->start != b->start ? compare_starts(a, b) : (a->end > b->end) - (a->end < b->end);
}

struct text salvage_block(const struct salvage *salvage, uint64_t start)
{
    struct found_block key = {.start = start};
    const struct found_block *block =
        bsearch(&key, salvage->blocks.items, salvage->blocks.count, sizeof key, compare_starts);
    return block ? block->frame : NO_TEXT;
}

/* Leaves one block for each start, from record 0 to the first hole. It is the longest that stops
 * before the next begins: a longer one was never committed, and the tape went on without it. */
static void choose_blocks(struct salvage *salvage, struct tape_facts *facts)
{
    VECTOR_SORT(&salvage->blocks, compare_blocks);
    struct found_block *blocks = salvage->blocks.items;
    size_t count = salvage->blocks.count, kept = 0;
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && blocks[next].start == blocks[first].start)
            next++;
        size_t chosen = next - 1;
        while (next < count && chosen > first && blocks[chosen].end > blocks[next].start)
            chosen--;
        struct found_block block = blocks[chosen];
        facts->known_records = MAX(facts->known_records, block.end);
        if (block.start != facts->records)
            continue;
        blocks[kept++] = block;
        facts->records = block.end;
        facts->end = MAX(facts->end, block.latest);
    }
    salvage->blocks.count = kept;
}

static bool describe(struct salvage *salvage, const char *path, struct tape_facts *facts,
                     struct error *error)
{
    scan(salvage, &facts->header);
    facts->lacks_header = !facts->header.size;
    if (facts->lacks_header)
        buffer_add(&facts->header, "{\"source\":\"salvage\",\"kubernetes\":\"\"}");
    choose_blocks(salvage, facts);
    struct text summary = buffer_text(&salvage->summary);
    uint64_t counted = (uint64_t)json_get_integer(summary, "records", 0);
    facts->known_records = MAX(facts->known_records, counted);
    if (counted == facts->records) {
        facts->end = MAX(facts->end, MIN(json_get_integer(summary, "end", 0), NEVER));
        facts->is_closed = counted == facts->known_records && json_get_bool(summary, "closed");
    }
    return facts->records ||
           fail(error, "nothing can be salvaged from %s: its first block is lost, or it is no tape",
                path);
}

struct salvage *salvage_scan(int descriptor, const char *path, struct tape_facts *facts,
                             struct error *error)
{
    void *map = mmap(NULL, facts->bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (map == MAP_FAILED) {
        error_set(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct salvage *salvage = NEW(struct salvage);
    salvage->file = (struct text){map, facts->bytes};
    if (describe(salvage, path, facts, error))
        return salvage;
    salvage_free(salvage);
    return NULL;
}

void salvage_free(struct salvage *salvage)
{
    if (!salvage)
        return;
    munmap((void *)salvage->file.data, salvage->file.size);
    free(salvage->blocks.items);
    buffer_free(&salvage->summary);
    free(salvage);
}
