/* The forms of a CronJob's schedule and time zone. */
#include "common/base/times.h"
#include "fakeapi/validation/words.h"

#include <strings.h>

struct cron_field {
    int least, most;
    const char *names;
};

/* Negative for what is no value of the field. */
static int64_t cron_value(struct text word, const struct cron_field *field)
{
    int64_t number = field->least;
    TEXT_EACH (name, text_of(field->names), ',') {
        if (word.size == name.size && !strncasecmp(word.data, name.data, name.size))
            return number;
        number++;
    }
    bool fits = text_to_integer(word, &number) && number >= field->least && number <= field->most;
    return fits ? number : -1;
}

static bool is_cron_field(struct text ranges, const struct cron_field *field)
{
    TEXT_EACH (step, ranges, ',') {
        struct text last = text_cut(&step, '/'), first = text_cut(&last, '-');
        int64_t size;
        if (step.data && (!text_to_integer(step, &size) || size < 1))
            return false;
        int64_t start = cron_value(first, field);
        if (!text_in_list(first, "*,?") &&
            (start < 0 || (last.data && cron_value(last, field) < start)))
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

const char *problem_as_zone(struct text word)
{
    static const char areas[] = "Africa,America,Antarctica,Arctic,Asia,Atlantic,Australia,Brazil,"
                                "Canada,Chile,Etc,Europe,Indian,Mexico,Pacific,US";
    static const char alone[] =
        "CET,CST6CDT,Cuba,EET,EST,EST5EDT,Egypt,Eire,Factory,GB,GB-Eire,GMT,GMT+0,GMT-0,GMT0,"
        "Greenwich,HST,Hongkong,Iceland,Iran,Israel,Jamaica,Japan,Kwajalein,Libya,MET,MST,MST7MDT,"
        "NZ,NZ-CHAT,Navajo,PRC,PST8PDT,Poland,Portugal,ROC,ROK,Singapore,Turkey,UCT,UTC,Universal,"
        "W-SU,WET,Zulu";
    struct text first = text_cut(&word, '/');
    bool is_known = word.data ? text_in_list(first, areas) && word.size && *word.data >= 'A' &&
                                    *word.data <= 'Z' && !text_contains(word, " ")
                              : text_in_list(first, alone);
    return is_known ? NULL : "unknown time zone";
}
