#include "tape/parking.h"

#include "tape/format/reader.h"

#include <zstd.h>

struct parked_block {
    VECTOR(struct held_json *) records; /* NULL for each that has left */
    size_t remaining;
    uint64_t load;
    size_t size;
    char frame[];
};

void parking_free(struct parking *parking)
{
    buffer_free(&parking->plain);
}

/* The frame has been checked, so its copy goes without the checksum. */
static struct parked_block *new_block(struct record_source source)
{
    size_t size =
        ZSTD_findFrameCompressedSize(source.frame.data, source.frame.size) - CHECKSUM_SIZE;
    struct parked_block *block = memory_resize(NULL, sizeof *block + size, 1);
    *block = (struct parked_block){.load = source.load, .size = size};
    memcpy(block->frame, source.frame.data, size);
    block->frame[DESCRIPTOR_AT] &= ~HAS_CHECKSUM;
    return block;
}

void parking_add(struct parking *parking, const struct tape_reader *reader, struct held_json *held)
{
    struct record_source source = tape_source(reader, *held->json);
    struct parked_block *block = parking->newest;
    if (!block || block->load != source.load) {
        block = new_block(source);
        parking->newest = block;
    }
    held->json->data = NULL;
    held->block = block;
    held->index = (uint32_t)block->records.count;
    held->offset = (uint32_t)source.offset;
    VECTOR_PUSH(&block->records, held);
    block->remaining++;
}

static void free_block(struct parking *parking, struct parked_block *block)
{
    if (parking->newest == block)
        parking->newest = NULL;
    if (parking->expanded == block)
        parking->expanded = NULL;
    free(block->records.items);
    free(block);
}

static void leave_block(struct parking *parking, struct held_json *held)
{
    struct parked_block *block = held->block;
    held->block = NULL;
    block->records.items[held->index] = NULL;
    block->remaining--;
    if (!block->remaining)
        free_block(parking, block);
}

/* The records of the expanded block that others have overtaken get copies. */
static void clear_expanded(struct parking *parking)
{
    VECTOR_EACH (each, &parking->expanded->records) {
        struct held_json *held = *each;
        if (!held)
            continue;
        held->block = NULL;
        held->json->data = parking->plain.data + held->offset;
        held_json_keep(held);
    }
    free_block(parking, parking->expanded);
}

static void expand(const struct parked_block *block, struct buffer *plain)
{
    size_t size = ZSTD_getFrameContentSize(block->frame, block->size);
    buffer_truncate(plain, 0);
    /* It has been expanded before, so only memory can be wanting. */
    if (ZSTD_decompress(buffer_reserve(plain, size), size, block->frame, block->size) != size)
        memory_check(NULL);
    buffer_commit(plain, size);
}

void parking_fetch(struct parking *parking, struct held_json *held)
{
    struct parked_block *block = held->block;
    if (!block)
        return;
    if (parking->expanded != block) {
        if (parking->expanded)
            clear_expanded(parking);
        expand(block, &parking->plain);
        parking->expanded = block;
    }
    held->json->data = parking->plain.data + held->offset;
    leave_block(parking, held);
}

struct text parking_peek(const struct parking *parking, const struct held_json *held)
{
    if (!held->block)
        return *held->json;
    if (held->block != parking->expanded)
        return NO_TEXT;
    return (struct text){parking->plain.data + held->offset, held->json->size};
}

void held_json_keep(struct held_json *held)
{
    if (held->copy)
        return;
    held->copy = text_copy(*held->json);
    held->json->data = held->copy;
}

void parking_release(struct parking *parking, struct held_json *held)
{
    if (held->block)
        leave_block(parking, held);
    free(held->copy);
}
