/* Reading the API's types takes longer than most inputs do, and they never change. So the linker
 * sends the product's calls here, where each release's are read once. */
#include "fakeapi/schema/schema.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void __real_schema_load(struct schema *schema, struct schema_choice choice);
void __wrap_schema_load(struct schema *schema, struct schema_choice choice);
void __wrap_schema_free(struct schema *schema);

void __wrap_schema_load(struct schema *schema, struct schema_choice choice)
{
    static struct map loaded;
    const int key[] = {choice.base, choice.advertised, choice.is_exact};
    struct map_entry *slot = map_slot(&loaded, (struct text){(const char *)key, sizeof key});
    if (!slot->value)
        __real_schema_load(slot->value = NEW(struct schema), choice);
    *schema = *(struct schema *)slot->value;
}

void __wrap_schema_free(UNUSED struct schema *schema)
{
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
