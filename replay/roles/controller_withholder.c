#include "replay/roles/controller_withholder.h"

static bool filter(UNUSED struct withholder *self, struct play *play)
{
    if (string_equal(collection_name(play->collection), "leases.coordination.k8s.io"))
        return text_starts(text_of(play->key), "kube-node-lease/");
    return !text_contains(json_get(buffer_text(&play->json), "metadata.annotations"),
                          "\"" LEADER_ANNOTATION "\":");
}

static void free_withholder(struct withholder *self)
{
    free(self);
}

struct withholder *controller_withholder_new(UNUSED struct fakeapi *api,
                                             UNUSED struct withholding_options options)
{
    struct withholder *self = NEW(struct withholder);
    *self = (struct withholder){.filter = filter, .free = free_withholder};
    return self;
}
