/* The forms that names and other words must have. */
#include "common/base/times.h"
#include "common/kube/names.h"
#include "fakeapi/validation/validator.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>

const char *problem_as_label(struct text word)
{
    return word.size > 63 ? "must be no more than 63 characters"
           : name_is_dns_label(word)
               ? NULL
               : "a lowercase RFC 1123 label may have only letters, digits and inner '-'";
}

const char *problem_as_subdomain(struct text word)
{
    return word.size > 253 ? "must be no more than 253 characters"
           : name_is_dns_subdomain(word)
               ? NULL
               : "a lowercase RFC 1123 subdomain may have only letters, digits, inner '-' and '.'";
}

const char *problem_as_key(struct text word)
{
    return name_is_label_key(word) ? NULL
                                   : "after an optional DNS prefix and '/', a name has 1 to 63 "
                                     "letters, digits, and inner '-', '_' or '.'";
}

const char *problem_as_value(struct text word)
{
    return name_is_label_value(word)
               ? NULL
               : "a label may have at most 63 letters, digits, and inner '-', '_' or '.'";
}

const char *problem_as_segment(struct text word)
{
    return text_in_list(word, ".,..") || text_contains(word, "/") || text_contains(word, "%")
               ? "may not be '.' or '..', nor contain '/' or '%'"
               : NULL;
}

const char *problem_as_file(struct text word)
{
    bool is_good = word.size && word.size <= 253 && !text_is(word, ".") && !text_starts(word, "..");
    for (size_t i = 0; i < word.size; i++)
        is_good &= isalnum((unsigned char)word.data[i]) || strchr("-_.", word.data[i]);
    return is_good ? NULL : "a config key has 1 to 253 letters, digits, '-', '_' or '.'";
}

const char *problem_as_address(struct text word)
{
    AUTO_FREE char *address = text_copy(word);
    struct in6_addr parsed;
    return inet_pton(strchr(address, ':') ? AF_INET6 : AF_INET, address, &parsed) == 1
               ? NULL
               : "must be a valid IP address";
}

struct cron_field {
    int least, most;
    const char *names;
};

static bool is_cron_value(struct text word, const struct cron_field *field)
{
    int64_t number;
    TEXT_EACH (name, text_of(field->names), ',')
        if (word.size == name.size && !strncasecmp(word.data, name.data, name.size))
            return true;
    return text_to_integer(word, &number) && number >= field->least && number <= field->most;
}

static bool is_cron_field(struct text ranges, const struct cron_field *field)
{
    TEXT_EACH (step, ranges, ',') {
        struct text last = text_cut(&step, '/'), first = text_cut(&last, '-');
        int64_t size;
        if (step.data && (!text_to_integer(step, &size) || size < 1))
            return false;
        if (!text_in_list(first, "*,?") &&
            (!is_cron_value(first, field) || (last.data && !is_cron_value(last, field))))
            return false;
    }
    return true;
}

const char *problem_as_schedule(struct text word)
{
    static const struct cron_field fields[] = {
        {0, 59, ""},
        {0, 23, ""},
        {1, 31, ""},
        {1, 12, "jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec"},
        {0, 6, "sun,mon,tue,wed,thu,fri,sat"},
    };
    nanoseconds period;
    struct error ignored;
    if (text_starts(word, "TZ=") || text_starts(word, "CRON_TZ="))
        text_cut(&word, ' ');
    if (text_skip(&word, "@every "))
        return duration_parse(word, &period, &ignored) ? NULL : "@every needs a duration";
    if (text_in_list(word, "@yearly,@annually,@monthly,@weekly,@daily,@midnight,@hourly"))
        return NULL;
    AUTO_FREE char *words = text_copy(word);
    char *rest = NULL;
    size_t count = 0;
    for (char *part = strtok_r(words, " \t\n", &rest); part;
         part = strtok_r(NULL, " \t\n", &rest)) {
        if (count < COUNT(fields) && !is_cron_field(text_of(part), &fields[count]))
            return "a field of the schedule is out of range, or no number";
        count++;
    }
    return count == COUNT(fields) ? NULL : "expected exactly 5 fields";
}
