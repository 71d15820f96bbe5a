#include "fakeapi/watch/delivery.h"

void delivery_free(struct delivery *delivery)
{
    free(delivery->held_by.items);
    free(delivery->target);
    *delivery = (struct delivery){0};
}
