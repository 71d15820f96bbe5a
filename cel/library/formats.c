/* Named formats of strings: `format.dns1123Label().validate(name)`. */
#include "cel/library/urls.h"
#include "cel/values/scalars.h"
#include "common/kube/names.h"

#include <ctype.h>

static bool is_label(struct text name)
{
    return name.size <= 63 && name_is_dns_label(name);
}

static bool is_subdomain(struct text name)
{
    return name.size <= 253 && name_is_dns_subdomain(name);
}

static bool is_lettered_label(struct text name)
{
    return is_label(name) && isalpha((unsigned char)name.data[0]);
}

static bool is_date(struct text text)
{
    struct cel_time time;
    return cel_read_date(text, &time);
}

#define LABEL "a lowercase RFC 1123 label has 1 to 63 letters, digits and inner '-'"
#define SUBDOMAIN "a lowercase RFC 1123 subdomain has 1 to 253 letters, digits, inner '-' and '.'"
#define LETTERED "a DNS-1035 label has a lowercase letter, then up to 62 more, digits and inner '-'"

static const struct format {
    struct cel_identity identity;
    bool (*fits)(struct text text); /* NULL for a URL */
    const char *complaint;
    bool is_prefix; /* it may end in a dash, as more will follow */
} formats[] = {
    {{TEXT("dns1123Label")}, is_label, LABEL, false},
    {{TEXT("dns1123Subdomain")}, is_subdomain, SUBDOMAIN, false},
    {{TEXT("dns1035Label")}, is_lettered_label, LETTERED, false},
    {{TEXT("dns1123LabelPrefix")}, is_label, LABEL, true},
    {{TEXT("dns1123SubdomainPrefix")}, is_subdomain, SUBDOMAIN, true},
    {{TEXT("dns1035LabelPrefix")}, is_lettered_label, LETTERED, true},
    {{TEXT("qualifiedName")},
     name_is_label_key,
     "after an optional DNS prefix and '/', a name has 1 to 63 letters, digits, and inner '-', '_' "
     "or '.'",
     false},
    {{TEXT("labelValue")},
     name_is_label_value,
     "a label may have at most 63 letters, digits, and inner '-', '_' or '.'",
     false},
    {{TEXT("uri")}, NULL, NULL, false},
    {{TEXT("uuid")}, cel_is_uuid, "does not match the UUID format", false},
    {{TEXT("byte")}, cel_is_base64, "invalid base64", false},
    {{TEXT("date")}, is_date, "invalid date", false},
    {{TEXT("datetime")}, cel_is_date_time, "invalid datetime", false},
};

static struct cel_value numbered(const struct cel_call *call)
{
    return CEL_VALUE(CEL_FORMAT, .opaque = &formats[call->variant]);
}

static struct cel_value named(const struct cel_call *call)
{
    ARRAY_EACH (format, formats)
        if (text_equal(format->identity.text, call->args[0].text))
            return cel_optional(call->run, CEL_VALUE(CEL_FORMAT, .opaque = format));
    return CEL_NONE;
}

static struct cel_value validate(const struct cel_call *call)
{
    const struct format *format = call->args[0].opaque;
    AUTO_BUFFER text = {0};
    buffer_append(&text, call->args[1].text);
    /* Kubernetes puts one letter in place of the dash and of what is before it. */
    if (format->is_prefix && text.size > 1 && text_ends(buffer_text(&text), "-"))
        buffer_splice(&text, text.size - 2, 2, TEXT("a"));
    const char *problem = !format->fits ? cel_url_problem(call->run, call->args[1].text)
                          : format->fits(buffer_text(&text)) ? NULL
                                                             : format->complaint;
    if (!problem)
        return CEL_NONE;
    struct cel_value problems = CEL_EMPTY_LIST;
    cel_list_push(call->run, &problems, cel_string(text_of(problem)));
    return cel_optional(call->run, problems);
}

/* clang-format off */
#define FORMAT(name, index) {"format." name, "()NamedFormat", NULL, numbered, index, .since = 31}
/* clang-format on */

const struct cel_overload cel_formats[] = {
    FORMAT("dns1123Label", 0),
    FORMAT("dns1123Subdomain", 1),
    FORMAT("dns1035Label", 2),
    FORMAT("dns1123LabelPrefix", 3),
    FORMAT("dns1123SubdomainPrefix", 4),
    FORMAT("dns1035LabelPrefix", 5),
    FORMAT("qualifiedName", 6),
    FORMAT("labelValue", 7),
    FORMAT("uri", 8),
    FORMAT("uuid", 9),
    FORMAT("byte", 10),
    FORMAT("date", 11),
    FORMAT("datetime", 12),
    {"format.named", "(string)optional(NamedFormat)", .run = named, .since = 31},
    {"validate", "NamedFormat.(string)optional(list(string))", .run = validate,
     .price = PRICE_VALIDATE, .since = 31},
    {0},
};
