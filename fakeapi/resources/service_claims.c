#include "fakeapi/resources/service_claims.h"

#include "common/json/scan.h"
#include "fakeapi/store/state.h"

static void count_word(struct map *counts, struct text word, int change)
{
    if (!word.size)
        return;
    int64_t *count = map_counter(counts, word);
    *count += change;
    if (!*count)
        free(map_remove(counts, word));
}

void service_claims_count(struct map *counts, const struct object *service, int change)
{
    struct text spec = service ? service->spec : NO_TEXT;
    count_word(counts, json_get_word(spec, "clusterIP"), change);
    count_word(counts, json_get(spec, "healthCheckNodePort"), change);
    JSON_ELEMENTS (port, json_get(spec, "ports"))
        count_word(counts, json_get(port.value, "nodePort"), change);
}

void service_claims_update(struct map *counts, int64_t *revision, const struct collection *services)
{
    if (*revision < services->compacted) {
        map_clear(counts, free);
        STORE_EACH (each, services)
            service_claims_count(counts, each.object, 1);
    } else {
        for (const struct change *change = store_change_after(services, *revision); change;
             change = TAILQ_NEXT(change, in_collection)) {
            service_claims_count(counts, change->previous, -1);
            service_claims_count(counts, change->type == CHANGE_DELETED ? NULL : change->object, 1);
        }
    }
    *revision = collection_revision(services);
}
