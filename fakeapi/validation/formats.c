#include "fakeapi/validation/formats.h"

#include "cel/library/urls.h"
#include "common/kube/names.h"

#include <arpa/inet.h>
#include <ctype.h>

static bool is_date(struct text string)
{
    struct cel_time time;
    return cel_read_date(string, &time);
}

static bool is_duration(struct text string)
{
    nanoseconds duration;
    return cel_read_schema_duration(string, &duration);
}

static bool is_uri(struct text string)
{
    struct cel_run run = {0};
    bool is_valid = !cel_url_problem(&run, string);
    cel_arena_free(&run.arena);
    return is_valid;
}

/* The number of bits of the address, or 0 if it is none. */
static int address_bits(struct text string, bool allows_zeros)
{
    AUTO_BUFFER plain = {0};
    for (size_t i = 0; i < string.size; i++) {
        bool leads = !plain.size || strchr(".:", plain.data[plain.size - 1]);
        if (!allows_zeros || !leads || string.data[i] != '0' || i + 1 == string.size ||
            !isdigit((unsigned char)string.data[i + 1]))
            buffer_put(&plain, string.data[i]);
    }
    bool is_long = text_contains(string, ":");
    struct in6_addr address;
    if (strlen(buffer_string(&plain)) != plain.size ||
        inet_pton(is_long ? AF_INET6 : AF_INET, buffer_string(&plain), &address) != 1)
        return 0;
    return is_long ? 128 : 32;
}

static bool is_ipv4(struct text string)
{
    return address_bits(string, true) && text_contains(string, ".");
}

static bool is_ipv6(struct text string)
{
    return address_bits(string, false) == 128;
}

static bool is_cidr(struct text string)
{
    uint64_t bits = (uint64_t)address_bits(text_cut(&string, '/'), true), prefix;
    return bits && cel_read_unsigned(string, &prefix) && prefix <= bits;
}

/* Appends the values of the digits, with 10 for an X. Fails on all else but spaces and dashes. */
static bool read_digits(struct text string, struct buffer *digits)
{
    for (size_t i = 0; i < string.size; i++) {
        char letter = string.data[i];
        if (isdigit((unsigned char)letter) || (letter == 'X' && digits->size == 9))
            buffer_put(digits, (char)(letter == 'X' ? 10 : letter - '0'));
        else if (letter != '-' && !isspace((unsigned char)letter))
            return false;
    }
    return true;
}

static bool is_isbn_of(struct text string, size_t length)
{
    AUTO_BUFFER digits = {0};
    if (!read_digits(string, &digits) || digits.size != length)
        return false;
    size_t sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += (size_t)digits.data[i] * (length == 10 ? i + 1 : i % 2 * 2 + 1);
    return length == 10 ? sum % 11 == 0 : sum % 10 == 0 && digits.data[9] < 10;
}

static bool is_isbn10(struct text string)
{
    return is_isbn_of(string, 10);
}

static bool is_isbn13(struct text string)
{
    return is_isbn_of(string, 13);
}

static bool is_isbn(struct text string)
{
    return is_isbn10(string) || is_isbn13(string);
}

/* By its length and Luhn's check digit. */
static bool is_card_number(struct text string)
{
    int sum = 0, count = 0;
    for (size_t i = string.size; i--;) {
        if (!isdigit((unsigned char)string.data[i]))
            continue;
        int digit = (string.data[i] - '0') << (count++ % 2);
        sum += digit / 10 + digit % 10;
    }
    return count >= 13 && count <= 16 && sum % 10 == 0;
}

static bool has_short_labels(struct text string)
{
    TEXT_EACH (label, string, '.')
        if (label.size > 63)
            return false;
    return string.size <= 255;
}

static bool is_short_name(struct text string)
{
    return string.size <= 63 && name_is_dns_label(string);
}

static bool is_long_name(struct text string)
{
    return string.size <= 253 && name_is_dns_subdomain(string);
}

#define HEX "[[:xdigit:]]"
#define UUID(version, variant)                                                                     \
    "^" HEX "{8}-?" HEX "{4}-?" version HEX "{3}-?" variant HEX "{3}-?" HEX "{12}$"
#define SIGN "[[:alnum:]\\pS\\pL]"
#define SHADE "\\s*(1?\\d?\\d|2[0-4]\\d|25[0-5])\\s*"
#define MAILBOX                                                                                    \
    "([^\\s@<>(),;:\\\\\"\\[\\].]+(\\.[^\\s@<>(),;:\\\\\"\\[\\].]+)*|\".+\")@[^\\s@<>(),;]+"

/* A string must satisfy the function and the pattern, where the row has them. */
static const struct format {
    const char *name; /* without dashes */
    bool (*fits)(struct text string);
    const char *pattern;
    int since;
} formats[] = {
    {"bsonobjectid", .pattern = "^" HEX "{24}$"},
    {"byte", .fits = cel_is_base64},
    {"cidr", .fits = is_cidr},
    {"creditcard", .fits = is_card_number},
    {"date", .fits = is_date},
    {"datetime", .fits = cel_is_date_time},
    {"duration", .fits = is_duration},
    {"email", .pattern = "^\\s*(" MAILBOX "( *\\(.*\\))?|[^<>]*<" MAILBOX ">)\\s*$"},
    {"hexcolor", .pattern = "^#?(" HEX "{3}){1,2}$"},
    {"hostname", has_short_labels,
     .pattern = "^(" SIGN "-?" SIGN "*|(" SIGN "(-*" SIGN ")*\\.)+\\pL{2,})$"},
    {"ipv4", .fits = is_ipv4},
    {"ipv6", .fits = is_ipv6},
    {"isbn", .fits = is_isbn},
    {"isbn10", .fits = is_isbn10},
    {"isbn13", .fits = is_isbn13},
    {"k8slongname", is_long_name, .since = 35},
    {"k8sshortname", is_short_name, .since = 35},
    {"mac", .pattern = "^(" HEX "{2}(([:-]" HEX "{2}){5}|([:-]" HEX "{2}){7}|([:-]" HEX
                       "{2}){19})|" HEX "{4}((\\." HEX "{4}){2,3}|(\\." HEX "{4}){9}))$"},
    {"rgbcolor", .pattern = "^rgb\\(" SHADE "," SHADE "," SHADE "\\)$"},
    {"ssn", .pattern = "^\\d{3}[- ]\\d{2}[- ]\\d{4}$"},
    {"uri", .fits = is_uri},
    {"uuid", .fits = cel_is_uuid},
    {"uuid3", .pattern = UUID("3", HEX)},
    {"uuid4", .pattern = UUID("4", "[89abAB]")},
    {"uuid5", .pattern = UUID("5", "[89abAB]")},
};

static bool matches(const struct format *format, struct text string)
{
    static struct regex *compiled[COUNT(formats)];
    struct regex **regex = &compiled[format - formats];
    struct error ignored;
    if (!*regex)
        *regex = memory_check(regex_compile(text_of(format->pattern), &ignored));
    uint64_t allowance = UINT64_MAX;
    return regex_search(*regex, string, 0, NULL, &allowance);
}

bool string_has_format(struct text string, const char *format, int minor)
{
    AUTO_BUFFER name = {0};
    TEXT_EACH (part, text_of(format), '-')
        buffer_append(&name, part);
    ARRAY_EACH (row, formats)
        if (string_equal(row->name, name.data) && minor >= row->since)
            return (!row->fits || row->fits(string)) && (!row->pattern || matches(row, string));
    return true;
}
