#include "fakeapi/schema/words.h"

char *words_prefix(struct text word)
{
    return string_lower(string_format("%.*s\n", TEXT_ARG(word)));
}

void words_file(struct map *index, const char *words, const char *key, void *value)
{
    TEXT_EACH (word, text_of(words), ',') {
        AUTO_FREE char *prefix = words_prefix(word);
        AUTO_FREE char *whole = string_format("%s%s", prefix, key);
        if (value)
            map_put(index, text_of(whole), value);
        else
            map_remove(index, text_of(whole));
    }
}
