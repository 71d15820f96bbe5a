/* A text is changed word by word, so "web-0" still starts with what "web" became, wherever it
 * stands.
 *
 * 1. A word goes through a keyed permutation that keeps its length, its case and the places of its
 *    digits. So no two words meet, and a valid name or label stays valid.
 * 2. Kubernetes' own words, small numbers and masks stay, and no other word becomes one of them.
 * 3. Addresses that shared a prefix still share one, so a network holds the same addresses. */
#include "common/base/map.h"
#include "tape/redaction/parts.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

/* More digits than this may be an account, and not a port or an ordinal. */
enum { MOST_PLAIN_DIGITS = 6, ROUNDS = 8, MOST_REMEMBERED = 100000 };

static const char vocabulary[] =
    "default,kube,system,public,node,lease,scheduler,controller,manager,cluster,critical,"
    "kubernetes,"
    "k8s,io,role,control,plane,master,root,ca,crt,cpu,memory,pods,storage,ephemeral,hugepages,"
    "requests,limits,count,metadata,name,namespace,orphan,foregroundDeletion,true,false,None,linux,"
    "windows,amd64,arm64,latest,sha256,v1,v2,http,https,pod,template,hash,revision";

/* Under these, what follows the slash is of the user's choosing. */
static const char *const open_domains[] = {"node-role.",    "node-restriction.",     "container.",
                                           "feature.node.", "storageclass.storage.", "registry."};

struct pseudonyms {
    unsigned char key[DIGEST_SIZE];
    EVP_MD *method;
    EVP_MD_CTX *hash;
    struct map words;
};

struct pseudonyms *pseudonyms_new(struct text key)
{
    struct pseudonyms *pseudonyms = NEW(struct pseudonyms);
    SHA512((const unsigned char *)key.data, key.size, pseudonyms->key);
    pseudonyms->method = memory_check(EVP_MD_fetch(NULL, "SHA3-512", NULL));
    pseudonyms->hash = memory_check(EVP_MD_CTX_new());
    return pseudonyms;
}

void pseudonyms_free(struct pseudonyms *pseudonyms)
{
    if (!pseudonyms)
        return;
    EVP_MD_CTX_free(pseudonyms->hash);
    EVP_MD_free(pseudonyms->method);
    map_clear(&pseudonyms->words, free);
    free(pseudonyms);
}

/* With SHA-3, a key in front is all that a keyed hash takes. */
void pseudonyms_digest(struct pseudonyms *pseudonyms, struct text head, struct text tail,
                       unsigned char digest[DIGEST_SIZE])
{
    EVP_MD_CTX *hash = pseudonyms->hash;
    if (!EVP_DigestInit_ex2(hash, pseudonyms->method, NULL) ||
        !EVP_DigestUpdate(hash, pseudonyms->key, DIGEST_SIZE / 2) ||
        !EVP_DigestUpdate(hash, head.data, head.size) ||
        !EVP_DigestUpdate(hash, tail.data, tail.size) || !EVP_DigestFinal_ex(hash, digest, NULL))
        memory_check(NULL);
}

static size_t span(struct text text, int (*belongs)(int byte), const char *others)
{
    size_t size = 0;
    while (size < text.size && (belongs((unsigned char)text.data[size]) ||
                                (text.data[size] && strchr(others, text.data[size]))))
        size++;
    return size;
}

static struct text take(struct text *rest, size_t size)
{
    struct text taken = {rest->data, size};
    *rest = text_from(*rest, size);
    return taken;
}

/* Words */

/* Such as "8080", "500Mi" and "1h30m". */
static bool is_small_amount(struct text word)
{
    while (word.size) {
        size_t digits = take(&word, span(word, isdigit, "")).size;
        struct text unit = take(&word, span(word, isalpha, ""));
        if (!digits || digits > MOST_PLAIN_DIGITS ||
            !text_in_list(unit, ",n,u,m,k,M,G,T,P,E,Ki,Mi,Gi,Ti,Pi,Ei,h,s,ms,us,ns"))
            return false;
    }
    return true;
}

static bool stays(struct text word)
{
    return is_small_amount(word) || text_in_list(word, vocabulary) || is_mask(word);
}

static char shift(char letter, unsigned char by)
{
    int first = isdigit((unsigned char)letter) ? '0' : isupper((unsigned char)letter) ? 'A' : 'a';
    return (char)(first + (letter - first + by) % (first == '0' ? 10 : 26));
}

/* A Feistel network: each half in turn is shifted by a hash of the other. */
static void permute(struct pseudonyms *pseudonyms, char *word, size_t size)
{
    for (int round = 0; round < ROUNDS; round++) {
        size_t middle = size / 2, from = round % 2 ? 0 : middle, to = round % 2 ? middle : size;
        struct text other =
            round % 2 ? (struct text){word + middle, size - middle} : (struct text){word, middle};
        const char head[] = {'w', (char)round, (char)size};
        unsigned char shifts[DIGEST_SIZE] = {0};
        pseudonyms_digest(pseudonyms, (struct text){head, sizeof head}, other, shifts);
        for (size_t i = from; i < to; i++)
            word[i] = shift(word[i], shifts[i - from]);
    }
}

static void mask_word(struct pseudonyms *pseudonyms, struct text word, struct buffer *out)
{
    if (pseudonyms->words.count >= MOST_REMEMBERED)
        map_clear(&pseudonyms->words, free);
    struct map_entry *slot = map_slot(&pseudonyms->words, word);
    if (!slot->value) {
        char *masked = slot->value = text_copy(word);
        /* At the latest, a permutation leads back to the word itself. */
        for (bool goes_on = !stays(word); goes_on; goes_on = stays(text_of(masked)))
            permute(pseudonyms, masked, word.size);
    }
    buffer_add(out, slot->value);
}

/* Addresses */

/* Each bit is flipped or not by a hash of the bits before it. A network keeps its zeros. */
static void mask_bits(struct pseudonyms *pseudonyms, unsigned char *address, size_t size,
                      struct text after)
{
    int64_t bits = (int64_t)size * 8, kept = bits;
    if (text_skip(&after, "/") && text_to_integer(take(&after, span(after, isdigit, "")), &kept))
        for (int64_t bit = kept; bit < bits; bit++)
            if (address[bit / 8] & (0x80 >> bit % 8))
                kept = bits;
    unsigned char prefix[sizeof(struct in6_addr)] = {0}, digest[DIGEST_SIZE] = {0};
    for (int bit = 0; bit < MIN(kept, bits); bit++) {
        const char head[] = {'a', (char)bit};
        unsigned char place = (unsigned char)(0x80 >> bit % 8);
        pseudonyms_digest(pseudonyms, (struct text){head, sizeof head},
                          (struct text){(const char *)prefix, size}, digest);
        prefix[bit / 8] |= address[bit / 8] & place;
        address[bit / 8] ^= digest[0] & place;
    }
}

/* Also with dashes, as in the name of a cloud's node. */
static bool mask_ipv4(struct pseudonyms *pseudonyms, struct text *rest, struct buffer *out)
{
    struct text at = *rest;
    unsigned char address[4];
    char separator[2] = "";
    for (size_t i = 0; i < sizeof address; i++) {
        struct text digits = take(&at, span(at, isalnum, ""));
        int64_t number;
        if (!text_to_integer(digits, &number) || number > 255 ||
            (digits.size > 1 && digits.data[0] == '0'))
            return false;
        address[i] = (unsigned char)number;
        if (!i)
            separator[0] = text_starts(at, "-") ? '-' : '.';
        if (i + 1 < sizeof address && !text_skip(&at, separator))
            return false;
    }
    if (address[0] != 0 && address[0] != 127)
        mask_bits(pseudonyms, address, sizeof address, at);
    for (size_t i = 0; i < sizeof address; i++)
        buffer_printf(out, "%s%d", i ? separator : "", address[i]);
    *rest = at;
    return true;
}

static bool mask_ipv6(struct pseudonyms *pseudonyms, struct text *rest, struct buffer *out)
{
    struct text at = *rest, spelled = take(&at, span(at, isxdigit, ":"));
    char string[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    bool goes_on =
        span(at, isalnum, "") || (text_starts(at, ".") && span(text_from(at, 1), isdigit, ""));
    if (goes_on || spelled.size >= sizeof string || !text_contains(spelled, ":") ||
        inet_pton(AF_INET6, memcpy(string, spelled.data, spelled.size), &address) != 1)
        return false;
    if (!IN6_IS_ADDR_UNSPECIFIED(&address) && !IN6_IS_ADDR_LOOPBACK(&address))
        mask_bits(pseudonyms, address.s6_addr, sizeof address, at);
    buffer_add(out, inet_ntop(AF_INET6, &address, string, sizeof string));
    *rest = at;
    return true;
}

/* Such as "topology.kubernetes.io/zone", which controllers know by heart. */
static bool keep_known_key(struct text *rest, struct buffer *out)
{
    struct text key = {rest->data, span(*rest, isalnum, "._-/")}, name = key;
    struct text domain = text_cut(&name, '/');
    if (!name.size || text_contains(name, "/") ||
        !(text_in_list(domain, "kubernetes.io,k8s.io") || text_ends(domain, ".kubernetes.io") ||
          text_ends(domain, ".k8s.io")))
        return false;
    ARRAY_EACH (open, open_domains)
        if (text_contains(domain, *open))
            return false;
    buffer_append(out, take(rest, key.size));
    return true;
}

void pseudonyms_mask(struct pseudonyms *pseudonyms, struct text plain, struct buffer *out)
{
    for (struct text rest = plain; rest.size;) {
        struct text before = rest.data > plain.data ? (struct text){rest.data - 1, 1} : NO_TEXT;
        if ((!span(before, isalnum, "._-/") && keep_known_key(&rest, out)) ||
            (!span(before, isalnum, "") &&
             (mask_ipv4(pseudonyms, &rest, out) || mask_ipv6(pseudonyms, &rest, out))))
            continue;
        struct text window = {rest.data, MIN(rest.size, 2 * DIGEST_SIZE)};
        size_t size = span(window, isalnum, "");
        if (size) {
            mask_word(pseudonyms, take(&rest, size), out);
        } else {
            char byte = take(&rest, 1).data[0];
            buffer_put(out, (char)(isascii((unsigned char)byte) ? byte : '?'));
        }
    }
}
