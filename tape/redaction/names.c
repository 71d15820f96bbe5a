#include "tape/redaction/names.h"

#include "common/base/map.h"
#include "common/kube/quantity.h"

#include <ctype.h>

enum { LONGEST_NAME = 63, LONGEST_LISTED_WORD = 24, RANDOM_RUN = 16, CACHE_BITS = 12 };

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
    {TOPIC_ENVIRONMENT, "env,envs,environment,envvars"},
    {TOPIC_COMMAND, "command,commands,cmd,cmdline,entrypoint,args,arguments,argv"},
    {TOPIC_SCRIPT, "script"},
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
    {TOPIC_HINT, "auth"},
};

/* These say only how the thing before them is spelled: client-key-data, passwordHash. */
#define FORMS "data,value,string,text,plain,plaintext,content,contents,base,b,hex,pem,json,hash"

/* What the word before "key", "token" or "secret" makes of it. */
#define SECRET_KEYS                                                                                \
    "api,access,secret,private,priv,account,license,licence,encryption,signing,master,shared,"     \
    "preshared,client,auth,ssh,tls,ssl,app,application,service,integration,routing,session,"       \
    "storage,admin,subscription,write,deploy,hmac,jwt,unseal"
#define PLAIN_KEYS                                                                                 \
    "topology,label,labels,taint,annotation,selector,public,pub,partition,sort,map,configmap,"     \
    "username,password,mon,tur,hot"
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
        {"connection", "string,str", TOPIC_HINT},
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
        if (text_contains(lowered, *stem))
            return true;
    return false;
}

static struct name_sense read_words(struct text name)
{
    struct name_sense sense = {.topic = topic_of_phrase(name),
                               .mentions_credential = has_stem(name)};
    struct text rest = name;
    if (sense.topic == TOPIC_NONE) {
        if (ends_with_word(rest, FORMS))
            take_last_word(&rest);
        sense.topic = take_topic(&rest);
    }
    sense.suspicion = suspicion_of(sense.topic, rest);
    sense.mentions_credential |= sense.topic >= TOPIC_PASSWORD;
    /* As in "password-of-admin" and "token.github". */
    while (rest.size) {
        enum topic topic = take_topic(&rest);
        sense.mentions_credential |= topic >= TOPIC_PASSWORD;
        if (sense.topic != TOPIC_NONE || suspicion_of(topic, rest) != SUSPICION_CERTAIN)
            continue;
        bool may_be_a_name = topic != TOPIC_PASSWORD && topic != TOPIC_KEY;
        sense.suspicion =
            MAX(sense.suspicion, may_be_a_name ? SUSPICION_POSSIBLE : SUSPICION_CERTAIN);
    }
    if (text_starts(name, "existing")) /* as in Helm's existingSecretKey */
        sense.suspicion = MIN(sense.suspicion, SUSPICION_POSSIBLE);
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

enum suspicion variable_suspicion(struct text name)
{
    struct name_sense sense = name_read(name);
    if (!sense.mentions_credential)
        return SUSPICION_NONE;
    bool is_pointer = sense.topic == TOPIC_IDENTIFIER || sense.topic == TOPIC_REFERENCE ||
                      ends_with_word(name, "file,path,dir");
    return is_pointer ? SUSPICION_POSSIBLE : SUSPICION_CERTAIN;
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
    return suspicion == SUSPICION_CERTAIN || looks_random(text_trim(value));
}
