/* The subresources that open a connection to a container or a node. There is none to connect to,
 * but admission has its say first, as in a cluster. */
#include "common/base/encoding.h"
#include "fakeapi/validation/validator.h"
#include "fakeapi/verbs/rest.h"

#include <strings.h>

static void read_parameter(tree *options, const char *name, const char *value)
{
    if (text_in_list(text_of(name), "stdin,stdout,stderr,tty")) {
        if (!string_equal(value, "0") && strcasecmp(value, "false") != 0)
            tree_set(options, name, tree_new_bool(true));
    } else if (string_equal(name, "container")) {
        tree_default(options, name, tree_new_string(value));
    } else if (string_equal(name, "command")) {
        tree_append(options, name, tree_new_string(value));
    } else if (string_equal(name, "ports")) {
        int64_t port;
        TEXT_EACH (word, text_of(value), ',')
            if (text_to_integer(word, &port) && port >= 0 && port <= UINT16_MAX)
                tree_append(options, name, tree_new_integer(port));
    }
}

/* A new tree of its PodExecOptions, or the like. */
static tree *read_options(const struct request *request)
{
    tree *options = tree_new_object();
    struct text query = text_of(request->target), path = text_cut(&query, '?');
    if (string_equal(request->endpoint->subresource, "proxy")) {
        /* "", "api", "v1", perhaps "namespaces" and one, the plural, the name and "proxy" */
        for (int steps = request->resource->is_namespaced ? 8 : 6; steps; steps--)
            text_cut(&path, '/');
        AUTO_BUFFER rest = {0};
        if (path.data && url_decode(&rest, path, false))
            tree_set_string(options, "path", AT("/%s", buffer_string(&rest)));
        return options;
    }
    TEXT_EACH (pair, query, '&') {
        AUTO_BUFFER name = {0}, value = {0};
        if (url_decode(&name, text_cut(&pair, '='), true) && url_decode(&value, pair, true))
            read_parameter(options, buffer_string(&name), buffer_string(&value));
    }
    return options;
}

static bool refuse(struct write *write)
{
    return status_unsupported_endpoint(write->request);
}

bool rest_connect(struct request *request)
{
    static const struct write_steps steps = {.commit = refuse};
    AUTO_TREE *options = read_options(request);
    return write_begin(request, &steps, OPERATION_CONNECT, NULL, options, NULL);
}
