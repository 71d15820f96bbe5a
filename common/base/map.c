#include "common/base/map.h"

#include <assert.h>
#include <bsd/sys/tree.h>

struct map_node {
    struct map_entry entry;
    RB_ENTRY(map_node) links;
    char key[];
};

/* Going down a large tree misses the cache at most levels, so a hash table finds single keys. It is
 * at most three quarters full, and no empty cell lies between a node's cell and that of its hash.
 */
struct map_index {
    size_t mask; /* one less than its size, which is a power of two */
    struct cell {
        size_t hash;
        struct map_node *node;
    } cells[];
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

static void index_node(struct map_index *index, struct cell cell)
{
    size_t at = cell.hash & index->mask;
    while (index->cells[at].node)
        at = (at + 1) & index->mask;
    index->cells[at] = cell;
}

static struct cell cell_of(struct map_node *node)
{
    return (struct cell){text_hash(node->entry.key), node};
}

static struct map_index *new_index(size_t size)
{
    struct map_index *index = memory_allocate(sizeof *index + size * sizeof(struct cell));
    index->mask = size - 1;
    return index;
}

static void start_index(struct map *map)
{
    map->index = new_index(2 * (size_t)FEWEST_INDEXED);
    MAP_EACH (entry, map)
        index_node(map->index, cell_of((struct map_node *)entry));
}

static void grow_index(struct map *map)
{
    struct map_index *old = map->index;
    map->index = new_index(2 * (old->mask + 1));
    for (size_t i = 0; i <= old->mask; i++)
        if (old->cells[i].node)
            index_node(map->index, old->cells[i]);
    free(old);
}

/* Later cells move up into the hole, unless that would put them before their hash's. */
static void unindex_node(struct map *map, const struct map_node *node)
{
    struct cell *cells = map->index->cells;
    size_t mask = map->index->mask, hole = text_hash(node->entry.key) & mask;
    while (cells[hole].node != node)
        hole = (hole + 1) & mask;
    for (size_t at = (hole + 1) & mask; cells[at].node; at = (at + 1) & mask) {
        if (((at - cells[at].hash) & mask) >= ((at - hole) & mask)) {
            cells[hole] = cells[at];
            hole = at;
        }
    }
    cells[hole].node = NULL;
    if (!map->count) { /* an empty map needs no clearing */
        free(map->index);
        map->index = NULL;
    }
}

/* The first cell from `at` on that has the hash or is empty. */
static const struct cell *probe(const struct map_index *index, size_t hash, size_t at)
{
    while (index->cells[at & index->mask].node && index->cells[at & index->mask].hash != hash)
        at++;
    return &index->cells[at & index->mask];
}

static struct map_node *find(const struct map *map, struct text key)
{
    if (map->index) {
        size_t hash = text_hash(key);
        const struct cell *cell = probe(map->index, hash, hash);
        while (cell->node && !text_equal(cell->node->entry.key, key))
            cell = probe(map->index, hash, (size_t)(cell - map->index->cells) + 1);
        return cell->node;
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

void map_get_batch(const struct map *map, const struct key_batch *batch, void *values[])
{
    assert(batch->count <= KEY_BATCH);
    const struct map_index *index = map->index;
    size_t hashes[KEY_BATCH], count = index ? batch->count : 0;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = text_hash(batch->keys[i]);
        __builtin_prefetch(&index->cells[hashes[i] & index->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct map_node *node = probe(index, hashes[i], hashes[i])->node;
        if (node) {
            __builtin_prefetch(node);
            __builtin_prefetch(node->key + batch->keys[i].size);
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        values[i] = map_get(map, batch->keys[i]);
        __builtin_prefetch(values[i]);
    }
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
    if (map->index && map->count > map->index->mask / 4 * 3)
        grow_index(map);
    if (map->index)
        index_node(map->index, cell_of(node));
    else if (map->count > FEWEST_INDEXED)
        start_index(map);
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
