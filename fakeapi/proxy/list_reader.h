/* Reads a real apiserver's list piece by piece, so that it need never be held whole. */
#pragma once

#include "fakeapi/request/request.h"

/* It borrows `request`, and reads the head of `response`. */
struct list_reader *list_reader_new(struct request *request, const struct http_message *response);
void list_reader_free(struct list_reader *self);

/* Adds the objects that are complete with these bytes to the request's listing. Returns the highest
 * version among them, or 0. */
int64_t list_reader_add(struct list_reader *self, struct text bytes);

/* Whether it has had a whole list, and nothing was damaged. */
bool list_reader_is_whole(const struct list_reader *self);

/* The list's metadata as JSON, once that has come. */
struct text list_reader_metadata(const struct list_reader *self);
