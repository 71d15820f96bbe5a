#include "replay/player/play.h"

bool play_is_lock_of(const struct play *play, const char *leader)
{
    struct text key = text_of(play->key);
    return text_skip(&key, "kube-system/") && text_is(key, leader) &&
           text_in_list(text_of(collection_name(play->collection)),
                        "leases.coordination.k8s.io,endpoints,configmaps");
}
