#include "checks/controller/mentions.h"

#include "common/base/map.h"
#include "common/json/scan.h"

/* For so few, it is quicker to take each for mentioned. */
enum { FEW = 8 };
enum { FILTER_BITS = 18 };

struct mentions {
    const object_list *wanted;
    struct map by_word; /* by name and by UID, to an `object_list` that borrows them */
    VECTOR(size_t) uid_sizes;
    bool filter[1 << FILTER_BITS]; /* by `hash_end`: whether there is such a word */
};

static size_t hash_end(struct text word)
{
    uint64_t end = 0;
    if (word.size >= sizeof end)
        memcpy(&end, word.data + word.size - sizeof end, sizeof end);
    else if (word.size)
        memcpy(&end, word.data, word.size);
    return end * 0x9e3779b97f4a7c15U >> (64 - FILTER_BITS);
}

static void add_word(struct mentions *self, struct text word, struct object *object)
{
    struct map_entry *slot = map_slot(&self->by_word, word);
    if (!slot->value)
        slot->value = NEW(object_list);
    object_list *objects = slot->value;
    VECTOR_PUSH(objects, object);
    self->filter[hash_end(word)] = true;
}

static void add_uid_size(struct mentions *self, size_t size)
{
    VECTOR_EACH (known, &self->uid_sizes)
        if (*known == size)
            return;
    VECTOR_PUSH(&self->uid_sizes, size);
}

struct mentions *mentions_new(const object_list *wanted)
{
    struct mentions *self = NEW(struct mentions);
    self->wanted = wanted;
    VECTOR_EACH (object, wanted) {
        add_word(self, text_of((*object)->name), *object);
        add_word(self, (*object)->uid, *object);
        add_uid_size(self, (*object)->uid.size);
    }
    return self;
}

static void free_list(void *list)
{
    free(((object_list *)list)->items);
    free(list);
}

void mentions_free(struct mentions *self)
{
    map_clear(&self->by_word, free_list);
    free(self->uid_sizes.items);
    free(self);
}

static void visit_word(struct mentions *self, struct text word,
                       bool (*is_settled)(void *context, struct object *object), void *context)
{
    object_list *objects = self->filter[hash_end(word)] ? map_get(&self->by_word, word) : NULL;
    for (size_t i = objects ? objects->count : 0; i--;) {
        if (is_settled(context, objects->items[i])) {
            objects->count--;
            objects->items[i] = objects->items[objects->count];
        }
    }
}

void mentions_visit(struct mentions *self, const struct object *other,
                    bool (*is_settled)(void *context, struct object *object), void *context)
{
    if (self->wanted->count <= FEW) {
        VECTOR_EACH (object, self->wanted)
            is_settled(context, *object);
        return;
    }
    struct text json = other->json;
    VECTOR_EACH (size, &self->uid_sizes)
        for (size_t at = 0; at + *size <= json.size; at++)
            visit_word(self, (struct text){json.data + at, *size}, is_settled, context);
    const char *own_name = json_get_word(other->metadata, "name").data, *start = json.data;
    for (const char *at = json.data; at < json.data + json.size; at++) {
        if (*at == '"' && start != own_name)
            visit_word(self, (struct text){start, (size_t)(at - start)}, is_settled, context);
        if (*at == '"' || *at == '/')
            start = at + 1;
    }
}
