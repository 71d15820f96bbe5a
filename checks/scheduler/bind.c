#include "checks/scheduler/bind.h"

bool bind_of_change(struct judge *judge, const struct change *change, const struct request *request,
                    struct bind *bind)
{
    if (change->author != AUTHOR_SUBJECT || !placement_is_bind(request) ||
        judge_ignores(judge, change->object))
        return false;
    *bind = (struct bind){judge, request, change->object, .node = json_word(change->object->node)};
    return true;
}

bool bind_of_request(struct judge *judge, const struct request *request, struct bind *bind)
{
    if (request->author != AUTHOR_SUBJECT || !placement_is_bind(request))
        return false;
    *bind = (struct bind){judge, request, request_object(request),
                          .node = json_get_word(buffer_text(&request->body), "target.name")};
    return bind->pod && bind->node.size && !judge_ignores(judge, bind->pod);
}

bool bind_find_views(struct bind *bind)
{
    return views_of_bind(bind->judge, bind->pod, bind->request, &bind->views);
}

void bind_tell(const struct bind *bind, story *lines)
{
    AUTO_FREE char *node = text_copy(bind->node);
    journal_tell_object(bind->judge->journal, "nodes", node, lines);
    journal_tell_object(bind->judge->journal, "pods", bind->pod->key, lines);
    story_add(lines, fakeapi_clock(bind->judge->api)->now,
              string_format("%-8s POST pods/%s/binding %s", "subject", bind->pod->name, node));
    if (bind->request->phase >= PHASE_EXECUTE)
        string_replace(&lines->items[lines->count - 1].remark, string_copy("201"));
}

void bind_tell_resident(const struct judge *judge, const struct object *pod, const char *detail,
                        story *lines)
{
    const struct seen_object *known = view_of(&judge->view, "pods", pod->key);
    if (!known || placement_decisions(placement_of(judge), pod).bound >= 0)
        journal_tell_object(judge->journal, "pods", pod->key, lines);
    else
        story_add(lines, seen_object_last(known)->time,
                  string_format("%-8s pod %s%s runs on %.*s%s",
                                known->is_hidden ? "hidden" : "shown", pod->key, detail,
                                TEXT_ARG(json_word(pod->node)),
                                known->is_hidden ? ", outside the subject's selector" : ""));
}
