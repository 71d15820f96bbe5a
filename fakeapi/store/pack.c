#include "fakeapi/store/pack.h"

#include <zstd.h>

enum { FULL_FRAME = 512 * 1024, LEVEL = 1 };

/* It comes before each object's JSON. */
struct head {
    struct collection *collection;
    int64_t revision;
    uint32_t size, is_verbatim;
};

/* With room enough and a frame of our own, zstd can only run out of memory. */
static size_t checked(size_t result)
{
    if (ZSTD_isError(result))
        memory_check(NULL);
    return result;
}

static void compress_loose(struct pack *pack)
{
    size_t most = ZSTD_compressBound(pack->loose.size);
    AUTO_FREE char *room = memory_resize(NULL, most, 1);
    size_t size = checked(ZSTD_compress(room, most, pack->loose.data, pack->loose.size, LEVEL));
    VECTOR_PUSH(&pack->frames, (struct text){text_copy((struct text){room, size}), size});
    buffer_truncate(&pack->loose, 0);
}

void pack_add(struct pack *pack, const struct object *object)
{
    struct head head = {object->collection, object->revision, (uint32_t)object->json.size,
                        object->is_verbatim};
    buffer_append(&pack->loose, (struct text){(const char *)&head, sizeof head});
    buffer_append(&pack->loose, object->json);
    if (pack->loose.size >= FULL_FRAME)
        compress_loose(pack);
}

static void list_plain(struct text rest, object_list *objects)
{
    for (struct head head; rest.size; rest = text_from(rest, sizeof head + head.size)) {
        memcpy(&head, rest.data, sizeof head);
        struct text json = {rest.data + sizeof head, head.size};
        VECTOR_PUSH(objects, object_new(head.collection, json, head.revision, head.is_verbatim));
    }
}

void pack_list(const struct pack *pack, object_list *objects)
{
    VECTOR_EACH (frame, &pack->frames) {
        size_t size = ZSTD_getFrameContentSize(frame->data, frame->size);
        AUTO_FREE char *plain = memory_resize(NULL, size, 1);
        checked(ZSTD_decompress(plain, size, frame->data, frame->size));
        list_plain((struct text){plain, size}, objects);
    }
    list_plain(buffer_text(&pack->loose), objects);
}

void pack_free(struct pack *pack)
{
    VECTOR_EACH (frame, &pack->frames)
        free((char *)frame->data);
    free(pack->frames.items);
    buffer_free(&pack->loose);
}
