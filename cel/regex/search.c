/* Follows all paths through the automaton at once, in their order of preference (Pike's machine).
 */
#include "cel/regex/program.h"
#include "cel/regex/regex.h"
#include "cel/regex/set.h"
#include "common/base/encoding.h"

#include <ctype.h>

struct thread {
    const struct regex_step *step;
    size_t start;
};

struct threads {
    struct thread *at;
    size_t count;
};

struct search {
    const struct regex_step *steps;
    struct text text;
    size_t *reached; /* for each step, one more than the offset at which a thread last came to it */
    const struct regex_step **stack;
    uint64_t work; /* not yet taken from the allowance */
};

static bool is_word_at(struct text text, size_t offset)
{
    return offset < text.size &&
           (isalnum((unsigned char)text.data[offset]) || text.data[offset] == '_');
}

static bool holds(enum regex_operation assertion, struct text text, size_t offset)
{
    switch (assertion) {
    case REGEX_TEXT_START:
        return offset == 0;
    case REGEX_TEXT_END:
        return offset == text.size;
    case REGEX_LINE_START:
        return offset == 0 || text.data[offset - 1] == '\n';
    case REGEX_LINE_END:
        return offset == text.size || text.data[offset] == '\n';
    default:
        return ((offset && is_word_at(text, offset - 1)) != is_word_at(text, offset)) ==
               (assertion == REGEX_WORD_EDGE);
    }
}

/* Adds a thread for each step that takes a character, or matches, and that `thread` leads to. */
static void add(struct search *self, struct threads *threads, struct thread thread, size_t offset)
{
    size_t height = 0;
    self->stack[height++] = thread.step;
    while (height) {
        const struct regex_step *step = self->stack[--height];
        if (self->reached[step - self->steps] == offset + 1)
            continue;
        self->reached[step - self->steps] = offset + 1;
        self->work += 4;
        if (step->operation == REGEX_FORK)
            self->stack[height++] = step + step->second;
        if (step->operation == REGEX_FORK || step->operation == REGEX_JUMP)
            self->stack[height++] = step + step->first;
        else if (step->operation <= REGEX_SET || step->operation == REGEX_MATCH)
            threads->at[threads->count++] = (struct thread){step, thread.start};
        else if (holds(step->operation, self->text, offset))
            self->stack[height++] = step + 1;
    }
}

bool regex_search(struct regex *regex, struct text text, size_t from, struct text *match,
                  uint64_t *allowance)
{
    size_t count = regex->steps.count;
    AUTO_FREE struct thread *room = memory_resize(NULL, 2 * count, sizeof *room);
    AUTO_FREE size_t *reached = memory_allocate(count * sizeof *reached);
    AUTO_FREE const struct regex_step **stack = memory_resize(NULL, count + 1, sizeof *stack);
    struct search self = {regex->steps.items, text, reached, stack, count};
    struct threads now = {room, 0}, next = {room + count, 0};
    bool is_found = false;
    for (size_t offset = from, size; offset <= text.size; offset += MAX(size, 1)) {
        if (!is_found)
            add(&self, &now, (struct thread){self.steps, offset}, offset);
        *allowance -= MIN(*allowance, self.work);
        self.work = 0;
        if (!*allowance)
            return false;
        if (!now.count && (is_found || self.steps->operation == REGEX_TEXT_START))
            break;
        uint32_t point = 0;
        size = offset < text.size ? utf8_decode(text_from(text, offset), &point) : 0;
        struct text character =
            size ? (struct text){text.data + offset, size} : TEXT(UTF8_REPLACEMENT);
        point = size ? point : 0xfffd;
        for (struct thread *thread = now.at; thread < now.at + now.count; thread++) {
            const struct regex_step *step = thread->step;
            if (step->operation == REGEX_MATCH) {
                if (!match)
                    return true;
                *match = (struct text){text.data + thread->start, offset - thread->start};
                is_found = true;
                break;
            }
            if (offset < text.size &&
                (step->operation == REGEX_POINT ? step->point == point
                                                : regex_set_has(step->set, character)))
                add(&self, &next, (struct thread){step + 1, thread->start}, offset + MAX(size, 1));
        }
        struct threads spent = {now.at, 0};
        now = next;
        next = spent;
    }
    return is_found;
}
