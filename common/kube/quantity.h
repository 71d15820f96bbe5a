/* Kubernetes quantities, such as 900m or 1.5Gi, held exactly. */
#pragma once

#include "common/base/times.h"

/* In billionths. Anything finer is rounded up, and anything past 2^63 capped, as Kubernetes does.
 */
typedef __int128 quantity;
#define QUANTITY_ONE ((quantity)1000000000)

enum quantity_style { QUANTITY_DECIMAL, QUANTITY_BINARY, QUANTITY_EXPONENT };

/* `style` may be NULL. */
bool quantity_parse(struct text text, quantity *value, enum quantity_style *style);

/* The canonical spelling. */
struct short_string quantity_format(quantity value, enum quantity_style style);

/* The value of a JSON string or number; 0 for anything that is no quantity. */
quantity quantity_from_json(struct text json);
