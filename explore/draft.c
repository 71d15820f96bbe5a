#include "explore/draft.h"

#include "common/base/random.h"

#include <stdio.h>

/* A client backs off further after each, and soon does little else. */
enum { MOST_RELISTS = 3 };

static struct short_string label_of(struct text text)
{
    struct short_string label;
    snprintf(label.text, sizeof label.text, "%.*s", TEXT_ARG(text));
    return label;
}

size_t draft_below(struct draft *draft, size_t count)
{
    return count ? random_next(&draft->random) % count : 0;
}

bool draft_chance(struct draft *draft, size_t percent)
{
    return draft_below(draft, 100) < percent;
}

struct short_string draft_one_of(struct draft *draft, const char *words)
{
    struct text chosen = NO_TEXT;
    size_t count = 0;
    TEXT_EACH (word, text_of(words), ',')
        chosen = draft_below(draft, ++count) ? chosen : word;
    return label_of(chosen);
}

bool draft_allows(const struct draft *draft, const char *kind)
{
    return text_in_list(text_of(kind), draft->kinds);
}

/* Of the comma-separated kinds, one that is allowed and is not open; or "". */
static struct short_string pick_kind(struct draft *draft, const char *kinds)
{
    AUTO_BUFFER usable = {0};
    TEXT_EACH (kind, text_of(kinds), ',') {
        bool is_usable = text_in_list(kind, draft->kinds) &&
                         (draft->relists < MOST_RELISTS || !text_in_list(kind, "gap,disconnect"));
        for (size_t i = 0; i < draft->open_windows; i++)
            is_usable &= !text_is(kind, draft->windows[i].kind.text);
        if (is_usable)
            buffer_printf(&usable, "%.*s,", TEXT_ARG(kind));
    }
    struct short_string kind = draft_one_of(draft, buffer_string(&usable));
    draft->relists += *kind.text && text_in_list(text_of(kind.text), "gap,disconnect");
    return kind;
}

static size_t weight_of(const struct draft *draft, const struct move *move)
{
    for (size_t i = 0; move->stream && i < draft->open_windows; i++)
        if (text_in_list(text_of(move->stream), draft->windows[i].streams.text))
            return 4 * (size_t)move->weight;
    return (size_t)move->weight;
}

bool draft_move(struct draft *draft, const struct move *moves)
{
    enum { TRIES = 12 };
    for (int tried = 0; tried < TRIES; tried++) {
        const struct move *chosen = moves;
        size_t total = 0;
        for (const struct move *move = moves; move->weight; move++) {
            size_t weight = weight_of(draft, move);
            chosen = draft_below(draft, total += weight) < weight ? move : chosen;
        }
        if (chosen->make(draft))
            return true;
    }
    return false;
}

void draft_add(struct draft *draft, const char *resource, const char *key, const char *format, ...)
{
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    AUTO_FREE char *about = resource ? string_format("%s %s", resource, key) : NULL;
    struct line like = {.section = draft->section, .episode = draft->episode, .about = about};
    /* What is created before the subject starts is simply given. */
    struct text line = draft->section == SECTION_GIVEN ? json_get(buffer_text(&json), "create")
                                                       : buffer_text(&json);
    plan_insert(draft->plan, draft->position++, &like, line);
}

void draft_fault(struct draft *draft, const char *format, ...)
{
    AUTO_BUFFER words = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&words, format, arguments);
    va_end(arguments);
    if (draft->section == SECTION_FAULTS)
        draft_add(draft, NULL, NULL, "%s", words.data);
    else
        draft_add(draft, NULL, NULL, "{'fault':%s}", words.data);
}

struct window *draft_open(struct draft *draft, const char *kind, const char *streams)
{
    struct window *window = &draft->windows[draft->open_windows++];
    *window = (struct window){label_of(text_of(kind)), .streams = label_of(text_of(streams))};
    return window;
}

void draft_close(struct draft *draft)
{
    size_t index = draft_below(draft, draft->open_windows);
    struct window window = draft->windows[index];
    draft->windows[index] = draft->windows[--draft->open_windows];
    if (*window.before_end.text)
        draft_add(draft, NULL, NULL, "{'wait':%s}", window.before_end.text);
    draft_add(draft, NULL, NULL, "{'end':%s}", window.kind.text);
    if (*window.after_end.text && draft->open_windows)
        draft_add(draft, "pods", window.after_end.text,
                  "{'await':{'pod':%s,'bound':true,'within':'1s'}}", window.after_end.text);
}

static void make_lists_stale(struct draft *draft)
{
    if (draft_allows(draft, "stale-list") && draft_chance(draft, 25))
        draft_fault(draft, "stale-list behind=%s", draft_one_of(draft, "500ms,2s,10s").text);
}

bool draft_disturb_stream(struct draft *draft, const char *streams)
{
    struct short_string kind =
        pick_kind(draft, "gap,gap,gap,gap,hold,hold,delay,reorder,shuffle,duplicate,drop");
    struct text word = text_of(kind.text);
    if (!word.size)
        return false;
    struct short_string span = draft_one_of(draft, "50ms,300ms,1500ms");
    if (text_is(word, "gap"))
        make_lists_stale(draft);
    if (text_is(word, "reorder"))
        draft_fault(draft, "reorder window=%s", span.text);
    else if (text_is(word, "delay"))
        draft_fault(draft, "delay by=%s resource=%s", span.text, streams);
    else if (text_is(word, "shuffle"))
        draft_fault(draft, "shuffle window=3 resource=%s", streams);
    else
        draft_fault(draft, "%s resource=%s", kind.text, streams);
    struct window *window = draft_open(draft, kind.text, streams);
    /* Time for the subject to act on what the other streams tell it. */
    if (text_is(word, "hold") || draft_chance(draft, 25))
        window->before_end = draft_one_of(draft, "200ms,200ms,1500ms");
    return true;
}

struct window *draft_disturb_request(struct draft *draft, const char *kinds, const char *match,
                                     void (*trigger)(struct draft *draft))
{
    struct short_string kind = pick_kind(draft, kinds);
    struct text word = text_of(kind.text);
    if (!word.size)
        return NULL;
    AUTO_BUFFER words = {0};
    buffer_add(&words, kind.text);
    /* None of these says anything untrue about an object, as an injected 404 would. */
    struct short_string code = draft_one_of(draft, "429,500,503,504");
    if (text_is(word, "status"))
        buffer_printf(&words, " code=%s", code.text);
    if (text_is(word, "latency"))
        buffer_printf(&words, " by=%s", draft_one_of(draft, "300ms,1500ms").text);
    buffer_printf(&words, " %s", match);
    bool may_commit = !text_is(word, "status") || text_in_list(text_of(code.text), "500,504");
    if (may_commit && !text_contains(text_of(match), "verb=get") && draft_chance(draft, 25))
        buffer_add(&words, " commit=yes");
    if (text_in_list(word, "status,reset") && draft_chance(draft, 40))
        buffer_add(&words, " count=1");
    draft_fault(draft, "%s", words.data);
    struct window *window = draft_open(draft, kind.text, "");
    if (trigger) {
        trigger(draft);
        draft_add(draft, NULL, NULL, "{'await':{'fired':%s,'within':'2s'}}", kind.text);
    }
    return window;
}

bool draft_interrupt(struct draft *draft)
{
    struct short_string kind = pick_kind(draft, "disconnect,disconnect,restart");
    if (!*kind.text)
        return false;
    make_lists_stale(draft);
    if (string_equal(kind.text, "restart"))
        draft_add(draft, NULL, NULL, "{'restart':'subject'}");
    else
        draft_fault(draft, "disconnect");
    return true;
}

static void make_moves(struct draft *draft, const struct workload *workload, size_t least,
                       size_t most)
{
    for (size_t count = least + draft_below(draft, most - least + 1); count; count--) {
        draft_move(draft, workload->moves);
        /* It is passed over at once while the canary's own stream is held. */
        if (count > 1 && draft_chance(draft, 35))
            draft_add(draft, NULL, NULL, "{'sync':'subject'}");
    }
}

static void play_episode(struct draft *draft, const struct workload *workload)
{
    size_t windows = draft_chance(draft, 20) ? 0 : draft_chance(draft, 65) ? 1 : MOST_WINDOWS;
    workload->blur(draft);
    for (size_t i = 0; i < windows; i++)
        if (draft_move(draft, workload->windows) && i + 1 < windows)
            make_moves(draft, workload, 0, 1);
    make_moves(draft, workload, draft->open_windows < MOST_WINDOWS, 3);
    while (draft->open_windows) {
        if (draft_chance(draft, 40))
            draft_add(draft, NULL, NULL, "{'sync':'subject'}");
        draft_close(draft);
        if (draft->open_windows)
            make_moves(draft, workload, 1, 2);
    }
    if (draft_chance(draft, 85))
        draft_add(draft, NULL, NULL, "{'sync':'subject'}");
}

void draft_compose(struct draft *draft, const struct workload *workload,
                   const struct genome *genome)
{
    AUTO_FREE void *model = memory_allocate(workload->model_size);
    draft->model = model;
    draft->random = genome->start;
    workload->blur(draft);
    workload->set_up(draft);
    draft->section = SECTION_STEPS;
    for (size_t i = 0; i < genome->count; i++) {
        draft->episode++;
        draft->random = genome->episodes[i];
        play_episode(draft, workload);
    }
    draft->model = NULL;
}
