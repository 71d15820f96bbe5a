/* OpenAPI v3, made from the type tables and from definitions' schemas. Built-in fields have no
 * descriptions. Each document is appended as JSON. */
#pragma once

#include "fakeapi/schema/catalog.h"

void openapi_write_index(const struct catalog *catalog, struct buffer *out);

/* False if nothing is served in that version. */
bool openapi_write_document(const struct catalog *catalog, struct text api_version,
                            struct buffer *out);
