#include "fakeapi/store/renditions.h"

#include <assert.h>
#include <bsd/sys/queue.h>

enum { MOST_BYTES = 32 * 1024 * 1024 };

struct rendition {
    struct rendition **list, *next;
    TAILQ_ENTRY(rendition) by_age;
    uint64_t form;
    size_t size;
    char bytes[];
};

static TAILQ_HEAD(, rendition) all = TAILQ_HEAD_INITIALIZER(all);
static size_t total_size;

static void drop(struct rendition **link)
{
    struct rendition *rendition = *link;
    *link = rendition->next;
    TAILQ_REMOVE(&all, rendition, by_age);
    total_size -= sizeof *rendition + rendition->size;
    free(rendition);
}

static void drop_oldest(void)
{
    struct rendition *oldest = TAILQ_FIRST(&all), **link = oldest->list;
    while (*link != oldest)
        link = &(*link)->next;
    drop(link);
}

struct text renditions_find(const struct rendition *list, uint64_t form)
{
    for (const struct rendition *each = list; each; each = each->next)
        if (each->form == form)
            return (struct text){each->bytes, each->size};
    return NO_TEXT;
}

struct text renditions_keep(struct rendition **list, uint64_t form, struct text bytes)
{
    assert(!renditions_find(*list, form).data);
    while (total_size > MOST_BYTES)
        drop_oldest();
    struct rendition *rendition = memory_resize(NULL, 1, sizeof *rendition + bytes.size);
    *rendition = (struct rendition){.list = list, .next = *list, .form = form, .size = bytes.size};
    memcpy(rendition->bytes, bytes.data, bytes.size);
    *list = rendition;
    TAILQ_INSERT_TAIL(&all, rendition, by_age);
    total_size += sizeof *rendition + bytes.size;
    return (struct text){rendition->bytes, bytes.size};
}

void renditions_drop(struct rendition **list)
{
    while (*list)
        drop(list);
}
