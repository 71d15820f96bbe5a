#include "explore/builder.h"

#include "common/base/random.h"
#include "common/json/write.h"

#include <assert.h>
#include <stdio.h>

/* A client backs off further after each, and soon does little else. */
enum { MOST_RELISTS = 3 };

static struct short_string short_string_of(struct text text)
{
    struct short_string result;
    snprintf(result.text, sizeof result.text, "%.*s", TEXT_ARG(text));
    return result;
}

size_t builder_below(struct builder *builder, size_t count)
{
    return count ? random_next(&builder->random) % count : 0;
}

bool builder_chance(struct builder *builder, size_t percent)
{
    return builder_below(builder, 100) < percent;
}

struct short_string builder_one_of(struct builder *builder, const char *words)
{
    struct text chosen = NO_TEXT;
    size_t count = 0;
    TEXT_EACH (word, text_of(words), ',') {
        count++;
        if (builder_below(builder, count) == 0)
            chosen = word;
    }
    return short_string_of(chosen);
}

bool builder_prefers(struct builder *builder, size_t weight, size_t *total)
{
    *total += weight;
    return builder_below(builder, *total) < weight;
}

bool builder_allows(const struct builder *builder, const char *kind)
{
    return text_in_list(text_of(kind), builder->kinds);
}

/* Of the comma-separated kinds, one that is allowed and is not open; or "". */
static struct short_string pick_kind(struct builder *builder, const char *kinds)
{
    AUTO_BUFFER usable = {0};
    TEXT_EACH (kind, text_of(kinds), ',') {
        bool is_usable = text_in_list(kind, builder->kinds) &&
                         (builder->relists < MOST_RELISTS || !text_in_list(kind, "gap,disconnect"));
        for (size_t i = 0; i < builder->open_windows; i++)
            is_usable &= !text_is(kind, builder->windows[i].kind.text);
        if (is_usable)
            buffer_printf(&usable, "%.*s,", TEXT_ARG(kind));
    }
    struct short_string kind = builder_one_of(builder, buffer_string(&usable));
    if (*kind.text && text_in_list(text_of(kind.text), "gap,disconnect"))
        builder->relists++;
    return kind;
}

static size_t weight_of(const struct builder *builder, const struct action *action)
{
    for (size_t i = 0; action->stream && i < builder->open_windows; i++)
        if (text_in_list(text_of(action->stream), builder->windows[i].streams.text))
            return 4 * (size_t)action->weight;
    return (size_t)action->weight;
}

bool builder_act(struct builder *builder, const struct action *actions)
{
    enum { TRIES = 12 };
    for (int tried = 0; tried < TRIES; tried++) {
        const struct action *chosen = actions;
        size_t total = 0;
        for (const struct action *action = actions; action->weight; action++)
            if (builder_prefers(builder, weight_of(builder, action), &total))
                chosen = action;
        size_t lines = builder->plan->lines.count;
        if (chosen->make(builder))
            return true;
        assert(builder->plan->lines.count == lines);
    }
    return false;
}

void builder_add(struct builder *builder, const char *resource, const char *key, const char *format,
                 ...)
{
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    AUTO_FREE char *about = resource ? string_format("%s %s", resource, key) : NULL;
    struct line like = {.section = builder->section, .segment = builder->segment, .about = about};
    /* What is created before the subject starts is simply given. */
    struct text line = builder->section == SECTION_GIVEN ? json_get(buffer_text(&json), "create")
                                                         : buffer_text(&json);
    plan_insert(builder->plan, builder->position, &like, line);
    builder->position++;
}

void builder_fault(struct builder *builder, const char *format, ...)
{
    AUTO_BUFFER words = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&words, format, arguments);
    va_end(arguments);
    if (builder->section == SECTION_FAULTS)
        builder_add(builder, NULL, NULL, "%s", words.data);
    else
        builder_add(builder, NULL, NULL, "{'fault':%s}", words.data);
}

struct window *builder_open(struct builder *builder, const char *kind, const char *streams)
{
    assert(builder->open_windows < MOST_WINDOWS);
    struct window *window = &builder->windows[builder->open_windows];
    builder->open_windows++;
    *window = (struct window){short_string_of(text_of(kind)),
                              .streams = short_string_of(text_of(streams))};
    return window;
}

void builder_close(struct builder *builder)
{
    assert(builder->open_windows > 0);
    size_t index = builder_below(builder, builder->open_windows);
    struct window window = builder->windows[index];
    builder->open_windows--;
    builder->windows[index] = builder->windows[builder->open_windows];
    if (*window.before_end.text)
        builder_add(builder, NULL, NULL, "{'wait':%s}", window.before_end.text);
    builder_add(builder, NULL, NULL, "{'end':%s}", window.kind.text);
    if (*window.after_end.text && builder->open_windows)
        builder_add(builder, "pods", window.after_end.text,
                    "{'await':{'pod':%s,'bound':true,'within':'1s'}}", window.after_end.text);
}

static void make_lists_stale(struct builder *builder)
{
    if (builder_allows(builder, "stale-list") && builder_chance(builder, 25))
        builder_fault(builder, "stale-list behind=%s",
                      builder_one_of(builder, "500ms,2s,10s").text);
}

bool builder_disturb_stream(struct builder *builder, const char *streams)
{
    struct short_string kind =
        pick_kind(builder, "gap,gap,gap,gap,hold,hold,delay,reorder,shuffle,duplicate,drop");
    struct text word = text_of(kind.text);
    if (!word.size)
        return false;
    struct short_string span = builder_one_of(builder, "50ms,300ms,1500ms");
    if (text_is(word, "gap"))
        make_lists_stale(builder);
    if (text_is(word, "reorder"))
        builder_fault(builder, "reorder window=%s", span.text);
    else if (text_is(word, "delay"))
        builder_fault(builder, "delay by=%s resource=%s", span.text, streams);
    else if (text_is(word, "shuffle"))
        builder_fault(builder, "shuffle window=3 resource=%s", streams);
    else
        builder_fault(builder, "%s resource=%s", kind.text, streams);
    struct window *window = builder_open(builder, kind.text, streams);
    /* Time for the subject to act on what the other streams tell it. */
    if (text_is(word, "hold") || builder_chance(builder, 25))
        window->before_end = builder_one_of(builder, "200ms,200ms,1500ms");
    return true;
}

struct window *builder_disturb_request(struct builder *builder, const char *kinds,
                                       const char *match, void (*trigger)(struct builder *builder))
{
    struct short_string kind = pick_kind(builder, kinds);
    struct text word = text_of(kind.text);
    if (!word.size)
        return NULL;
    AUTO_BUFFER words = {0};
    buffer_add(&words, kind.text);
    /* None of these says anything untrue about an object, as an injected 404 would. */
    struct short_string code = builder_one_of(builder, "429,500,503,504");
    if (text_is(word, "status"))
        buffer_printf(&words, " code=%s", code.text);
    if (text_is(word, "latency"))
        buffer_printf(&words, " by=%s", builder_one_of(builder, "300ms,1500ms").text);
    buffer_printf(&words, " %s", match);
    bool may_commit = !text_is(word, "status") || text_in_list(text_of(code.text), "500,504");
    if (may_commit && !text_contains(text_of(match), "verb=get") && builder_chance(builder, 25))
        buffer_add(&words, " commit=yes");
    if (text_in_list(word, "status,reset") && builder_chance(builder, 40))
        buffer_add(&words, " count=1");
    builder_fault(builder, "%s", words.data);
    struct window *window = builder_open(builder, kind.text, "");
    if (trigger) {
        trigger(builder);
        builder_add(builder, NULL, NULL, "{'await':{'fired':%s,'within':'2s'}}", kind.text);
    }
    return window;
}

bool builder_interrupt(struct builder *builder)
{
    struct short_string kind = pick_kind(builder, "disconnect,disconnect,restart");
    if (!*kind.text)
        return false;
    make_lists_stale(builder);
    if (string_equal(kind.text, "restart"))
        builder_add(builder, NULL, NULL, "{'restart':'subject'}");
    else
        builder_fault(builder, "disconnect");
    return true;
}

static void take_actions(struct builder *builder, const struct workload *workload, size_t least,
                         size_t most)
{
    for (size_t count = least + builder_below(builder, most - least + 1); count; count--) {
        builder_act(builder, workload->actions);
        /* It is passed over at once while the canary's own stream is held. */
        if (count > 1 && builder_chance(builder, 35))
            builder_add(builder, NULL, NULL, "{'sync':'subject'}");
    }
}

static void add_segment(struct builder *builder, const struct workload *workload)
{
    size_t windows = 0;
    if (!builder_chance(builder, 20))
        windows = builder_chance(builder, 65) ? 1 : MOST_WINDOWS;
    workload->clear_focus(builder);
    for (size_t i = 0; i < windows; i++)
        if (builder_act(builder, workload->windows) && i + 1 < windows)
            take_actions(builder, workload, 0, 1);
    take_actions(builder, workload, builder->open_windows < MOST_WINDOWS, 3);
    while (builder->open_windows) {
        if (builder_chance(builder, 40))
            builder_add(builder, NULL, NULL, "{'sync':'subject'}");
        builder_close(builder);
        if (builder->open_windows)
            take_actions(builder, workload, 1, 2);
    }
    if (builder_chance(builder, 85))
        builder_add(builder, NULL, NULL, "{'sync':'subject'}");
}

void builder_compose(struct builder *builder, const struct workload *workload,
                     const struct plan_seed *seed)
{
    assert(!builder->plan->lines.count);
    assert(seed->count <= MOST_SEGMENTS);
    AUTO_FREE void *model = memory_allocate(workload->model_size);
    builder->model = model;
    builder->random = seed->start;
    workload->clear_focus(builder);
    workload->set_up(builder);
    builder->section = SECTION_STEPS;
    for (size_t i = 0; i < seed->count; i++) {
        builder->segment++;
        builder->random = seed->segments[i];
        add_segment(builder, workload);
    }
    builder->model = NULL;
}

void builder_add_faults(struct builder *builder, const struct workload *workload,
                        const struct plan_seed *seed)
{
    assert(seed->count <= MOST_SEGMENTS);
    for (size_t i = 0; i < seed->count; i++) {
        builder->segment++;
        builder->random = seed->segments[i];
        builder->section = SECTION_STEPS;
        builder_act(builder, workload->fault_targets);
        assert(!builder->open_windows);
    }
}
