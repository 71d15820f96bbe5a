#include "fakeapi/request/list_sender.h"

/* A list up to this size leaves in one piece, with its length. */
enum { MOST_UNSENT = 256 * 1024 };

struct list_sender {
    struct http_stream *stream;
    struct view view;
    void *held; /* its resource */
    struct table table;
    object_list objects;
    size_t next;
};

static void on_close(void *context, UNUSED const char *failure)
{
    struct list_sender *sender = context;
    object_list_free(&sender->objects);
    table_free(&sender->table);
    catalog_let_go(sender->held);
    free(sender);
}

static void send_more(void *context)
{
    struct list_sender *sender = context;
    struct http_stream *stream = sender->stream;
    struct buffer *body = &stream->outgoing.body;
    for (; sender->next < sender->objects.count && body->size < MOST_UNSENT; sender->next++)
        render_list_item(&sender->view, &sender->table, sender->objects.items[sender->next],
                         !sender->next, body);
    if (sender->next < sender->objects.count) {
        http_flush(stream);
        return;
    }
    render_list_end(&sender->view, body);
    http_disown(stream);
    http_finish(stream);
    on_close(sender, NULL);
}

void list_sender_start(struct http_stream *stream, const struct view *view, struct text metadata,
                       object_list *objects)
{
    struct list_sender *sender = NEW(struct list_sender);
    *sender = (struct list_sender){
        .stream = stream, .view = *view, .held = catalog_hold(view->resource), .objects = *objects};
    *objects = (object_list){0};
    stream->owner = sender;
    stream->on_drain = send_more;
    stream->on_close = on_close;
    render_list_start(view, metadata, &sender->objects, &sender->table, &stream->outgoing.body);
    send_more(sender);
}
