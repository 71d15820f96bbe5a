#include "tape/redaction/names.h"

#include "common/base/map.h"
#include "common/kube/quantity.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 63,
    LONGEST_LISTED_WORD = 24,
    RANDOM_RUN = 16,
    LONGEST_SMALL_AMOUNT = 7,
    CACHE_BITS = 12
};

static const struct {
    enum topic topic;
    const char *words;
} glossary[] = {
    {TOPIC_DETAIL,
     "file,files,filename,path,paths,dir,directory,url,uri,endpoint,host,hostname,server,address,"
     "ip,protocol,port,type,types,mode,method,methods,provider,source,store,class,policy,format,"
     "encoding,"
     "algorithm,scheme,id,ids,arn,version,group,audience,audiences,issuer,scope,scopes,realm,role,"
     "user,username,login,email,region,length,size,count,ttl,timeout,duration,period,interval,"
     "seconds,days,time,timestamp,date,at,expiry,expiration,enabled,disabled,required,prefix,field,"
     "status,state,phase,reason,message,description,stdin,account,ca,bundle"},
    {TOPIC_IDENTIFIER, "name,names,namespace,namespaces,uid,kind,image,finalizers"},
    {TOPIC_REFERENCE, "ref,refs,reference,references,from"},
    {TOPIC_LABELS, "labels,selector,selectors,tolerations,taints,expressions"},
    {TOPIC_AMOUNTS, "requests,limits,hard,used,capacity,allocatable,overhead,resources,fixed,min,"
                    "max,default,request,ratio,counters"},
    {TOPIC_ENVIRONMENT, "env,envs,environment,envvars,literals"},
    {TOPIC_COMMAND, "command,commands,cmd,cmdline,entrypoint,args,arguments,argv"},
    {TOPIC_SCRIPT, "script"},
    {TOPIC_CONFIGMAP, "configmap,configmaps"},
    {TOPIC_PASSWORD, "password,passwords,passwd,passphrase,passcode,pass,pwd,pw,pin,masterauth"},
    {TOPIC_HEADER, "authorization,cookie"},
    {TOPIC_TOKEN, "token,tokens,bearer,jwt,psk,pat,salt,dsn"},
    {TOPIC_SECRET, "secret,secrets,credential,credentials,cred,creds"},
    {TOPIC_KEY, "key,keys"},
    {TOPIC_HINT, "auth,sig,signature,sas,hmac,private,webhook,license,kubeconfig,connectionstring"},
};

/* What is run together with the word before it, as in PGPASSWORD and "storepass". */
static const struct {
    enum topic topic;
    const char *ending;
} endings[] = {
    {TOPIC_PASSWORD, "password"}, {TOPIC_PASSWORD, "passwd"}, {TOPIC_PASSWORD, "passphrase"},
    {TOPIC_PASSWORD, "pass"},     {TOPIC_PASSWORD, "pwd"},    {TOPIC_TOKEN, "token"},
    {TOPIC_SECRET, "secret"},     {TOPIC_KEY, "key"},         {TOPIC_KEY, "keys"},
    {TOPIC_HINT, "auth"},         {TOPIC_PASSWORD, "pw"},     {TOPIC_PASSWORD, "passwords"},
    {TOPIC_TOKEN, "tokens"},      {TOPIC_SECRET, "secrets"},  {TOPIC_SECRET, "credentials"},
    {TOPIC_SECRET, "creds"},
};

/* These say only how the thing before them is spelled: client-key-data, passwordHash. */
#define FORMS "data,value,string,text,plain,plaintext,content,contents,base,b,hex,pem,json,hash"

/* These say only how an environment or a command is changed or held: envOverrides, argsList. */
#define ADDITIONS                                                                                  \
    "override,overrides,extra,extras,additional,append,prepend,patch,list,map,values,defaults,"    \
    "template"

/* After a credential, these say which one it is: API_TOKEN_PROD, passwordUser. */
#define STAGES                                                                                     \
    "default,prod,production,staging,stage,dev,development,test,qa,live,sandbox,old,new,current,"  \
    "previous,primary,secondary"
#define OWNERS                                                                                     \
    "default,user,username,login,email,account,role,group,host,hostname,server,region,realm"

/* These mostly say where it comes from, but may say what it is for: PASSWORD_STORE. */
#define ORIGINS "source,store,provider,env"

/* A file of this type is about what its name says, and is not that thing: reset-password.html. */
#define SOURCE_TYPES "html,htm,css,js,ts,svg,md,sh,py,rb,go,lua,php,sql,tpl,tmpl,ftl"

#define SELECTOR_FIELDS                                                                            \
    "secretname,configmapname,path,operator,effect,value,values,property,optional"

#define PAIR_NAMES "name,key,header,param,parameter,variable"
#define PAIR_VALUES "value,values,val,default,data,content,exact"
#define VALUE_KINDS "default,string,str,literal,plain,raw,static,text"

/* What the word before "key", "token" or "secret" makes of it. */
#define SECRET_KEYS                                                                                \
    "api,access,secret,private,priv,account,license,licence,encryption,signing,master,shared,"     \
    "preshared,client,auth,ssh,tls,ssl,app,application,service,integration,routing,session,"       \
    "storage,admin,subscription,write,deploy,hmac,jwt,unseal"
#define PLAIN_KEYS                                                                                 \
    "topology,label,labels,taint,annotation,selector,public,pub,partition,sort,map,configmap,"     \
    "username,password,mon,tur,hot,cache,shard,sharding,row,index,foreign,lookup,message,lock,"    \
    "object,idempotency"
#define PLAIN_TOKENS "continue,continuation,page,next"
#define NAMED_SECRETS                                                                              \
    "existing,pull,tls,ssl,ca,cert,certificate,credential,credentials,password,auth,config,"       \
    "kubeconfig,default,from,use"

/* Takes the last run of letters that is one word: "Key", then "API", of "APIKey2". */
static struct text take_last_word(struct text *name)
{
    const unsigned char *bytes = (const unsigned char *)name->data;
    size_t end = name->size;
    while (end && !isalpha(bytes[end - 1]))
        end--;
    size_t start = end;
    while (start && islower(bytes[start - 1]))
        start--;
    if (start == end) {
        while (start && isupper(bytes[start - 1]))
            start--;
    } else if (start && isupper(bytes[start - 1])) {
        start--;
    }
    name->size = start;
    return text_from((struct text){name->data, end}, start);
}

/* `room` must be as long as `word`. */
static struct text lower(struct text word, char *room)
{
    for (size_t i = 0; i < word.size; i++)
        room[i] = (char)tolower((unsigned char)word.data[i]);
    return (struct text){room, word.size};
}

bool word_in_list(struct text word, const char *list)
{
    char room[LONGEST_LISTED_WORD];
    return word.size <= sizeof room && text_in_list(lower(word, room), list);
}

static enum topic topic_of_word(struct text word)
{
    static struct map topics; /* to members of the glossary's rows */
    if (!topics.count)
        ARRAY_EACH (row, glossary)
            TEXT_EACH (listed, text_of(row->words), ',')
                map_put(&topics, listed, (void *)&row->topic);
    const enum topic *topic = map_get(&topics, word);
    return topic ? *topic : TOPIC_NONE;
}

/* The topic of the last word of `name`, from which it takes that word. */
static enum topic take_topic(struct text *name)
{
    char room[LONGEST_NAME];
    struct text spelled = take_last_word(name);
    struct text word = lower(spelled, room);
    if (word.size < 2 || text_in_list(word, "bypass,compass"))
        return TOPIC_NONE;
    enum topic topic = topic_of_word(word);
    if (topic != TOPIC_NONE)
        return topic;
    ARRAY_EACH (row, endings) {
        if (text_ends(word, row->ending)) {
            name->size += word.size - strlen(row->ending);
            return row->topic;
        }
    }
    return TOPIC_NONE;
}

static bool ends_with_word(struct text name, const char *list)
{
    return word_in_list(take_last_word(&name), list);
}

/* The topics that take two words to say; or TOPIC_NONE. */
static enum topic topic_of_phrase(struct text name)
{
    static const struct {
        const char *first, *second;
        enum topic topic;
    } phrases[] = {
        {"env,environment", "var,vars,variables", TOPIC_ENVIRONMENT},
        {"command", "line", TOPIC_COMMAND},
        {"change", "cause", TOPIC_COMMAND}, /* kubectl --record */
        {"config", "map,maps", TOPIC_CONFIGMAP},
        {"connection", "string,str", TOPIC_HINT},
        {"secure", "json", TOPIC_SECRET}, /* Grafana's secureJsonData */
        {"secret", "id", TOPIC_TOKEN},
        {"key", "base", TOPIC_TOKEN},
        {"webhook,slack", "url", TOPIC_TOKEN},
    };
    struct text last = take_last_word(&name);
    ARRAY_EACH (phrase, phrases)
        if (word_in_list(last, phrase->second) && ends_with_word(name, phrase->first))
            return phrase->topic;
    return TOPIC_NONE;
}

/* The topic of the last words of `name`, from which it takes those that are not a phrase. */
static enum topic take_main_topic(struct text *name)
{
    enum topic topic = topic_of_phrase(*name);
    if (topic != TOPIC_NONE)
        return topic;
    struct text rest = *name;
    struct text last = take_last_word(&rest);
    bool is_form = word_in_list(last, FORMS);
    if (!is_form && !word_in_list(last, ADDITIONS))
        return take_topic(name);
    topic = topic_of_phrase(rest);
    if (topic == TOPIC_NONE)
        topic = take_topic(&rest);
    if (!is_form && topic != TOPIC_ENVIRONMENT && topic != TOPIC_COMMAND && topic != TOPIC_SCRIPT)
        return take_topic(name);
    *name = rest;
    return topic;
}

static bool has_lower_case(struct text name)
{
    for (size_t i = 0; i < name.size; i++)
        if (islower((unsigned char)name.data[i]))
            return true;
    return false;
}

/* The topic that a name has by its last dot; or TOPIC_NONE. */
static enum topic topic_of_dotted(struct text name)
{
    const char *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
    if (!dot)
        return TOPIC_NONE;
    struct text stem = {name.data, (size_t)(dot - name.data)};
    struct text last = text_from(name, stem.size + 1);
    if (text_in_list(last, SOURCE_TYPES))
        return TOPIC_DETAIL;
    if (last.size && (text_ends(stem, "Env") || (text_ends(stem, "env") && !has_lower_case(last))))
        return TOPIC_VARIABLE;
    return TOPIC_NONE;
}

/* `before` is the name without the word that has this topic. */
static enum suspicion suspicion_of(enum topic topic, struct text before)
{
    if ((topic == TOPIC_KEY && ends_with_word(before, PLAIN_KEYS)) ||
        (topic == TOPIC_TOKEN && ends_with_word(before, PLAIN_TOKENS)))
        return SUSPICION_NONE;
    if (topic == TOPIC_KEY)
        return ends_with_word(before, SECRET_KEYS) ? SUSPICION_CERTAIN : SUSPICION_POSSIBLE;
    if (topic == TOPIC_HINT || (topic == TOPIC_SECRET && ends_with_word(before, NAMED_SECRETS)))
        return SUSPICION_POSSIBLE;
    return topic >= TOPIC_PASSWORD ? SUSPICION_CERTAIN : SUSPICION_NONE;
}

static bool has_stem(struct text name)
{
    static const char *const stems[] = {"passw",  "secret", "token",   "credential",
                                        "bearer", "cookie", "license", "webhook"};
    char room[LONGEST_NAME];
    struct text lowered = lower(name, room);
    ARRAY_EACH (stem, stems)
        if (text_contains(lowered, *stem) && !text_contains(lowered, "tokeniz"))
            return true;
    return false;
}

/* What a credential in the middle of `name` raises. `before` and `next` are the words around it. */
static enum suspicion suspicion_within(struct text name, enum topic topic, struct text before,
                                       struct text next)
{
    if (topic == TOPIC_PASSWORD || topic == TOPIC_KEY || word_in_list(next, "for,of," STAGES))
        return SUSPICION_CERTAIN;
    /* "secretTemplate" and "tokenReview" are things of their own. */
    return !has_lower_case(name) || ends_with_word(before, "api") ? SUSPICION_LIKELY
                                                                  : SUSPICION_POSSIBLE;
}

/* Reads `rest`, the words before the last, as in "password-of-admin" and "token.github". A detail
 * such as "file" clears the words before it, except in "passwordForFile". */
static void read_earlier_words(struct name_sense *sense, struct text name, struct text rest)
{
    bool is_cleared = sense->topic != TOPIC_NONE && sense->topic != TOPIC_HINT && !sense->is_whose;
    struct text next = text_from(name, rest.size);
    next = take_last_word(&next);
    while (rest.size) {
        struct text word = take_last_word(&(struct text){rest.data, rest.size});
        enum topic topic = take_topic(&rest);
        enum suspicion suspicion = suspicion_of(topic, rest);
        sense->mentions_credential |= suspicion != SUSPICION_NONE;
        if (suspicion == SUSPICION_CERTAIN && !is_cleared)
            sense->suspicion = MAX(sense->suspicion, suspicion_within(name, topic, rest, next));
        else if (suspicion == SUSPICION_CERTAIN && topic != TOPIC_SECRET &&
                 ends_with_word(name, ORIGINS))
            sense->suspicion = MAX(sense->suspicion, SUSPICION_POSSIBLE);
        if (word_in_list(word, "for,of"))
            is_cleared = false;
        else if (topic == TOPIC_DETAIL && word_in_list(word, "file,path,policy,length,url"))
            is_cleared = true;
        next = word;
    }
}

static struct name_sense read_words(struct text name)
{
    struct name_sense sense = {.mentions_credential = has_stem(name),
                               .is_whose = ends_with_word(name, OWNERS),
                               .is_data = ends_with_word(name, "data"),
                               .marks_selector = word_in_list(name, SELECTOR_FIELDS),
                               .is_pair_name =
                                   ends_with_word(name, PAIR_NAMES) || word_is(name, "id"),
                               .is_pair_value = ends_with_word(name, PAIR_VALUES)};
    struct text rest = name;
    enum topic dotted = topic_of_dotted(name);
    sense.topic = dotted == TOPIC_DETAIL ? dotted : take_main_topic(&rest);
    sense.suspicion = suspicion_of(sense.topic, rest);
    sense.mentions_credential |= sense.suspicion != SUSPICION_NONE;
    if (ends_with_word(name, "tokens,secrets,keys")) /* they may be counted */
        sense.suspicion = MIN(sense.suspicion, SUSPICION_LIKELY);
    read_earlier_words(&sense, name, rest);
    if (text_starts(name, "existing")) /* as in Helm's existingSecretKey */
        sense.suspicion = MIN(sense.suspicion, SUSPICION_POSSIBLE);
    if (dotted == TOPIC_VARIABLE)
        sense.topic = dotted;
    return sense;
}

/* In "secrets.example.com/team", the domain says nothing of the value. In the annotations for
 * AppArmor and seccomp, neither does the container's name after it. */
static struct text without_domain(struct text name)
{
    if (text_contains(name, ".security.beta.kubernetes.io/") ||
        text_contains(name, ".security.alpha.kubernetes.io/"))
        return NO_TEXT;
    const char *slash = memrchr(name.data, '/', name.size);
    return slash ? text_from(name, (size_t)(slash - name.data)) : name;
}

/* A hash of its first and last eight bytes, which tell nearly all names apart. */
static size_t cache_slot(struct text name)
{
    uint64_t ends[2] = {0};
    if (name.size < sizeof *ends) {
        for (size_t i = 0; i < name.size; i++)
            ends[0] = ends[0] << 8 | (unsigned char)name.data[i];
    } else {
        memcpy(&ends[0], name.data, sizeof *ends);
        memcpy(&ends[1], name.data + name.size - sizeof *ends, sizeof *ends);
    }
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return ((ends[0] * golden_ratio + ends[1] + name.size) * golden_ratio) >> (64 - CACHE_BITS);
}

struct name_sense name_read(struct text name)
{
    /* The same few hundred names come again in every object. */
    static struct {
        struct name_sense sense;
        unsigned char size;
        char name[LONGEST_NAME];
    } cache[1 << CACHE_BITS];
    if (!name.size)
        return (struct name_sense){0};
    name = text_from(name, name.size - MIN(name.size, LONGEST_NAME));
    __typeof__(&cache[0]) slot = &cache[cache_slot(name)];
    if (!text_equal(name, (struct text){slot->name, slot->size})) {
        slot->sense = read_words(without_domain(name));
        slot->size = (unsigned char)name.size;
        memcpy(slot->name, name.data, name.size);
    }
    return slot->sense;
}

bool names_are_paired(struct text name_key, struct text value_key)
{
    take_last_word(&name_key);
    take_last_word(&value_key);
    if (!value_key.size || text_equal(name_key, value_key))
        return true;
    return !name_key.size && ends_with_word(value_key, VALUE_KINDS);
}

enum suspicion variable_suspicion(struct text name)
{
    struct name_sense sense = name_read(name);
    if (!sense.mentions_credential)
        return SUSPICION_NONE;
    if (sense.suspicion >= SUSPICION_LIKELY)
        return sense.suspicion;
    if (sense.topic >= TOPIC_PASSWORD)
        return SUSPICION_CERTAIN;
    bool is_pointer = sense.topic == TOPIC_IDENTIFIER || sense.topic == TOPIC_REFERENCE ||
                      ends_with_word(name, "file,path,dir,type,mode,method,policy,format");
    return is_pointer ? SUSPICION_POSSIBLE : SUSPICION_LIKELY;
}

static bool is_uuid(struct text value)
{
    return value.size == 36 && value.data[8] == '-' && value.data[13] == '-' &&
           value.data[18] == '-' && value.data[23] == '-';
}

static bool is_amount(struct text value)
{
    quantity amount;
    return value.size < RANDOM_RUN && quantity_parse(value, &amount, NULL);
}

/* Such as "4096", "8k" and "30s". */
static bool is_small_amount(struct text value)
{
    size_t digits = 0;
    while (digits < value.size && isdigit((unsigned char)value.data[digits]))
        digits++;
    return digits && value.size <= LONGEST_SMALL_AMOUNT &&
           (is_amount(value) || text_in_list(text_from(value, digits), "ms,s,h,d"));
}

bool looks_random(struct text value)
{
    if (value.size < 3 || text_starts(value, "arn:") || text_contains(value, "://") ||
        is_amount(value))
        return false;
    size_t run = 0, capitals = 0, letters = 0, underscores = 0;
    bool has_long_run = false, has_digit = false, has_symbol = false;
    for (size_t i = 0; i < value.size; i++) {
        unsigned char byte = (unsigned char)value.data[i];
        if (isspace(byte))
            return false;
        run = isalnum(byte) ? run + 1 : 0;
        has_long_run |= run >= RANDOM_RUN;
        has_digit |= isdigit(byte) != 0;
        has_symbol |= !isalnum(byte) && !strchr("-_./", byte);
        letters += isalpha(byte) != 0;
        capitals += isupper(byte) != 0;
        underscores += byte == '_';
    }
    if (has_symbol || (has_long_run && has_digit) || is_uuid(value))
        return true;
    if (!capitals || value.data[0] == '/')
        return false;
    if (underscores && capitals == letters) /* a variable's name */
        return false;
    if (has_digit || underscores)
        return true;
    return 4 * capitals > letters && (has_long_run || letters < value.size); /* CamelCase has few */
}

/* "$NAME", "${NAME}", "$(NAME)", or the start of a template. */
static bool is_placeholder(struct text value)
{
    if (text_starts(value, "{{"))
        return true;
    bool is_bracketed = text_skip(&value, "${") || text_skip(&value, "$(");
    if (!is_bracketed && !text_skip(&value, "$"))
        return false;
    value.size -= is_bracketed && (text_ends(value, "}") || text_ends(value, ")"));
    for (size_t i = 0; i < value.size; i++) {
        unsigned char byte = (unsigned char)value.data[i];
        if (!isupper(byte) && byte != '_' && !(is_bracketed && (isalnum(byte) || byte == '.')))
            return false;
    }
    return true;
}

bool is_credential(enum suspicion suspicion, struct text value)
{
    if (suspicion == SUSPICION_NONE || !value.size || is_placeholder(value) ||
        word_in_list(value, "true,false,yes,no,on,off,null,nil,none,enabled,disabled"))
        return false;
    struct timestamp time;
    if (timestamp_parse(value, &time)) /* a client could not decode anything else there */
        return false;
    if (suspicion == SUSPICION_LIKELY)
        return !is_small_amount(text_trim(value));
    return suspicion == SUSPICION_CERTAIN || looks_random(text_trim(value));
}
