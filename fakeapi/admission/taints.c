#include "fakeapi/admission/taints.h"

#define NOT_READY "node.kubernetes.io/not-ready"

bool taints_mutate(struct admission *admission)
{
    if (admission->operation != OPERATION_CREATE ||
        !string_equal(admission->request->resource->storage, "nodes"))
        return true;
    TREE_ELEMENTS (taint, tree_get(admission->object, "spec.taints"))
        if (string_equal(tree_string(taint, "key"), NOT_READY) &&
            string_equal(tree_string(taint, "effect"), "NoSchedule"))
            return true;
    tree_append(admission->object, "spec.taints",
                tree_format("{'key':%s,'effect':'NoSchedule'}", NOT_READY));
    return true;
}
