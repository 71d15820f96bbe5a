#include "common/base/map.h"

#include <bsd/sys/tree.h>

struct map_node {
    struct map_entry entry;
    RB_ENTRY(map_node) links;
    struct map_node *next; /* in its bucket */
    char key[];
};

/* Going down a large tree misses the cache at most levels, so a hash table finds single keys. */
struct map_index {
    size_t size; /* a power of two */
    struct map_node *buckets[];
};
enum { FEWEST_INDEXED = 512 };

static int compare_nodes(const struct map_node *a, const struct map_node *b)
{
    return text_compare(a->entry.key, b->entry.key);
}

RB_HEAD(map_tree, map_node);
RB_GENERATE_INTERNAL(map_tree, map_node, links, compare_nodes, UNUSED static) /* NOLINT */

static void free_nodes(struct map_node *node, void (*release)(void *value))
{
    if (!node)
        return;
    free_nodes(RB_LEFT(node, links), release);
    free_nodes(RB_RIGHT(node, links), release);
    if (release)
        release(node->entry.value);
    free(node);
}

void map_clear(struct map *map, void (*release)(void *value))
{
    free_nodes(map->root, release);
    free(map->index);
    *map = (struct map){0};
}

static struct map_node **bucket_of(struct map_index *index, struct text key)
{
    return &index->buckets[text_hash(key) & (index->size - 1)];
}

static void index_node(struct map_index *index, struct map_node *node)
{
    struct map_node **bucket = bucket_of(index, node->entry.key);
    node->next = *bucket;
    *bucket = node;
}

static void grow_index(struct map *map)
{
    size_t size = 2 * (map->index ? map->index->size : FEWEST_INDEXED);
    free(map->index);
    map->index = memory_allocate(sizeof *map->index + size * sizeof(struct map_node *));
    map->index->size = size;
    MAP_EACH (entry, map)
        index_node(map->index, (struct map_node *)entry);
}

static void unindex_node(struct map *map, const struct map_node *node)
{
    struct map_node **link = bucket_of(map->index, node->entry.key);
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    if (!map->count) { /* an empty map needs no clearing */
        free(map->index);
        map->index = NULL;
    }
}

static struct map_node *find(const struct map *map, struct text key)
{
    if (map->index) {
        struct map_node *node = *bucket_of(map->index, key);
        while (node && !text_equal(node->entry.key, key))
            node = node->next;
        return node;
    }
    struct map_tree tree = {map->root};
    struct map_node wanted = {.entry.key = key};
    return RB_FIND(map_tree, &tree, &wanted);
}

void *map_get(const struct map *map, struct text key)
{
    struct map_node *node = find(map, key);
    return node ? node->entry.value : NULL;
}

/* Goes down the tree only once, which is the quicker way for a key that is likely to be new. */
static struct map_entry *insert(struct map *map, struct text key)
{
    struct map_node *node = memory_resize(NULL, sizeof *node + key.size + 1, 1);
    *node = (struct map_node){.entry.key = {node->key, key.size}};
    if (key.size)
        memcpy(node->key, key.data, key.size);
    node->key[key.size] = '\0';
    struct map_tree tree = {map->root};
    struct map_node *present = RB_INSERT(map_tree, &tree, node);
    if (present) {
        free(node);
        return &present->entry;
    }
    map->root = tree.rbh_root;
    map->count++;
    if (map->count > (map->index ? map->index->size : FEWEST_INDEXED))
        grow_index(map);
    else if (map->index)
        index_node(map->index, node);
    return &node->entry;
}

struct map_entry *map_slot(struct map *map, struct text key)
{
    struct map_node *node = find(map, key);
    return node ? &node->entry : insert(map, key);
}

int64_t *map_counter(struct map *map, struct text key)
{
    struct map_entry *slot = map_slot(map, key);
    if (!slot->value)
        slot->value = NEW(int64_t);
    return slot->value;
}

void *map_put(struct map *map, struct text key, void *value)
{
    struct map_entry *entry = map->index ? map_slot(map, key) : insert(map, key);
    void *previous = entry->value;
    entry->value = value;
    return previous;
}

void *map_remove(struct map *map, struct text key)
{
    struct map_node *node = find(map, key);
    if (!node)
        return NULL;
    struct map_tree tree = {map->root};
    RB_REMOVE(map_tree, &tree, node);
    map->root = tree.rbh_root;
    map->count--;
    if (map->index)
        unindex_node(map, node);
    void *value = node->entry.value;
    free(node);
    return value;
}

struct map_entry *map_seek(const struct map *map, struct text key)
{
    struct map_tree tree = {map->root};
    struct map_node wanted = {.entry.key = key};
    return (struct map_entry *)RB_NFIND(map_tree, &tree, &wanted);
}

struct map_entry *map_next(struct map_entry *entry)
{
    return (struct map_entry *)RB_NEXT(map_tree, NULL, (struct map_node *)entry);
}
