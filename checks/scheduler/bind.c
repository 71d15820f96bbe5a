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
                          .node = request_bind_target(request)};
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
    struct story_line line = line_of_request(bind->request);
    line.time = fakeapi_clock(bind->judge->api)->now; /* a fault may have held it */
    if (bind->request->phase >= PHASE_EXECUTE)
        string_replace(&line.remark, string_copy("201"));
    story_blame(lines, line);
}

void bind_tell_resident(const struct judge *judge, const struct object *pod, const char *detail,
                        story *lines)
{
    const struct seen_object *known = view_of(&judge->view, "pods", pod->key);
    if (!known || placement_decisions(placement_of(judge), pod).bound >= 0) {
        journal_tell_object(judge->journal, "pods", pod->key, lines);
        return;
    }
    const struct seen_version *seen = seen_object_last(known);
    char *words =
        string_format("pod %s%s runs on %.*s%s", pod->key, detail, TEXT_ARG(json_word(pod->node)),
                      known->is_hidden ? ", outside the subject's selector" : "");
    VECTOR_PUSH(lines, line_of_version(seen->object ? seen->revision : pod->revision, seen->time,
                                       known->is_hidden ? "hidden" : "shown", words));
}
