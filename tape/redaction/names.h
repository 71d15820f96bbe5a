/* What the name of a field, variable, flag or header says about its value. */
#pragma once

#include "common/base/text.h"

#include <strings.h>

/* What a name's last word is about. */
enum topic {
    TOPIC_NONE,
    TOPIC_DETAIL,      /* says something about another thing: tokenUrl, passwordLength */
    TOPIC_IDENTIFIER,  /* secretName, uid, image */
    TOPIC_REFERENCE,   /* secretKeyRef, valueFrom */
    TOPIC_LABELS,      /* matchLabels, nodeSelector, tolerations */
    TOPIC_AMOUNTS,     /* requests, hard */
    TOPIC_ENVIRONMENT, /* env, extraEnvVars */
    TOPIC_COMMAND,     /* command, extraArgs */
    TOPIC_SCRIPT,
    TOPIC_VARIABLE,  /* one of an environment: spark.executorEnv.HOME */
    TOPIC_CONFIGMAP, /* configMap, configMapData */
    /* The rest are credentials, or may be. */
    TOPIC_PASSWORD,
    TOPIC_HEADER, /* its value has several words: Authorization, Cookie */
    TOPIC_TOKEN,
    TOPIC_SECRET, /* "secret" and "credentials" may also name a Secret */
    TOPIC_KEY,
    TOPIC_HINT, /* auth, signature */
};

enum suspicion {
    SUSPICION_NONE,
    SUSPICION_POSSIBLE, /* the value is a credential, unless it looks like a name */
    SUSPICION_LIKELY,   /* unless it is a small amount: maxTokens, TOKEN_REFRESH */
    SUSPICION_CERTAIN,
};

struct name_sense {
    enum topic topic;
    enum suspicion suspicion;
    bool mentions_credential; /* in any of its words */
    bool is_whose;            /* its last word may say whose a thing is: user, server, default */
    bool is_data;             /* its last word is "data" */
    bool marks_selector;      /* a "key" beside it picks from a Secret, a ConfigMap or labels */
    bool is_pair_name;        /* it may name the value beside it: name, key, headerName */
    bool is_pair_value;       /* value, default, headerValue */
};

/* Words are parted by punctuation, digits and changes of case. Only the name's end is read. */
struct name_sense name_read(struct text name);

/* Whether the two members make a pair, as "headerName" and "headerValue" or "name" and "default".
 */
bool names_are_paired(struct text name_key, struct text value_key);

/* The suspicion that falls on an environment variable or a header, where a mention is enough. */
enum suspicion variable_suspicion(struct text name);

/* Whether it is a single word that is no DNS name, path, URL, number or word of a language. */
bool looks_random(struct text value);

/* Whether `value` counts as a credential. "true", a time and "$(PASSWORD)" never do. */
bool is_credential(enum suspicion suspicion, struct text value);

/* Whether `word` is `lower`, in any case. */
static inline bool word_is(struct text word, const char *lower)
{
    return word.size == strlen(lower) && strncasecmp(word.data, lower, word.size) == 0;
}

/* Whether `word` is one of the lower-case words of `list`, in any case. */
bool word_in_list(struct text word, const char *list);
