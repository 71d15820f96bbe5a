/* Moves a cut and a flipped bit through small tapes: the bits that name the meta pages' states, and
 * a seeded sample of the others. The argument "wide" makes it take minutes, and a second one
 * chooses tests by a pattern. */
#include "common/base/random.h"
#include "tests/unit/sample_tape.h"

#include <fcntl.h>
#include <stdio.h>

enum { EVENTS = 8, STATE_FROM = 128, STATE_UNTIL = 152, SAMPLES = 200 };

static bool is_wide;

struct sweep {
    char *folder, *path;
    struct buffer whole;
    int descriptor;
    long tried, refused, salvaged_all, salvaged_part;
};

/* Each reopening starts a block, which gives the tree a branch. The blocks grow, and leave shorter
 * forms of themselves behind. */
static struct sweep sweep_new(bool is_closed)
{
    struct error error;
    struct sweep sweep = {.folder = folder_create_temporary(&error)};
    sweep.path = string_format("%s/t.tape", sweep.folder);
    struct tape_writer *writer = begin(sweep.path);
    for (int number = 0; number < EVENTS; number++) {
        if (number > 0 && number < EVENTS - 1) {
            tape_release(writer);
            tape_hurry(writer = tape_reopen(sweep.path, ignore, NULL, &error));
        }
        assert_true(commit_event(writer, number));
    }
    if (is_closed)
        assert_true(tape_close(writer, 0, &error));
    else
        tape_release(writer);
    assert_holds(sweep.path, EVENTS);
    assert_true(file_read(sweep.path, &sweep.whole, &error));
    sweep.descriptor = open(sweep.path, O_WRONLY | O_CLOEXEC);
    return sweep;
}

static void put_back(const struct sweep *sweep, size_t size)
{
    assert_int_equal(ftruncate(sweep->descriptor, (off_t)size), 0);
    assert_int_equal(pwrite(sweep->descriptor, sweep->whole.data, size, 0), size);
}

static void sweep_end(struct sweep *sweep, const char *what)
{
    printf("%ld %s of %zu bytes: %ld refused, of which %ld were salvaged in full and %ld in part\n",
           sweep->tried, what, sweep->whole.size, sweep->refused, sweep->salvaged_all,
           sweep->salvaged_part);
    assert_true(sweep->salvaged_part > 0);
    close(sweep->descriptor);
    folder_remove(sweep->folder);
    buffer_free(&sweep->whole);
    free(sweep->folder);
    free(sweep->path);
}

/* What can be read must still be read after more is recorded, unless that is refused. */
static bool goes_on(const struct sweep *sweep)
{
    struct error error;
    struct tape_writer *writer = tape_reopen(sweep->path, ignore, NULL, &error);
    if (!writer)
        return true;
    tape_hurry(writer);
    int events = EVENTS;
    while (events < EVENTS + 2 && commit_event(writer, events))
        events++;
    tape_release(writer);
    return count_events(tape_open(sweep->path, &error), &error) == events;
}

/* Returns what is wrong, or NULL. */
static const char *judge(struct sweep *sweep)
{
    struct error error;
    sweep->tried++;
    int found = count_events(tape_open(sweep->path, &error), &error);
    if (found != REFUSED)
        return found != EVENTS   ? "other events were read"
               : !goes_on(sweep) ? "recording on spoiled it"
                                 : NULL;
    sweep->refused++;
    if (!strstr(error.message, "damaged") && !strstr(error.message, "is empty"))
        return "the error does not speak of damage";
    struct tape_reader *reader = tape_salvage(sweep->path, &error);
    bool claims_all = reader && tape_facts(reader)->is_closed;
    found = count_events(reader, &error);
    sweep->salvaged_all += found == EVENTS;
    sweep->salvaged_part += found > 0 && found < EVENTS;
    return found == WRONG || (reader && found == REFUSED) ? "other events were salvaged"
           : claims_all && found != EVENTS                ? "a part was salvaged as the whole"
                                                          : NULL;
}

static int flip(struct sweep *sweep, size_t bit)
{
    char flipped = (char)(sweep->whole.data[bit / 8] ^ 1 << bit % 8);
    assert_int_equal(pwrite(sweep->descriptor, &flipped, 1, (off_t)(bit / 8)), 1);
    const char *complaint = judge(sweep);
    if (complaint)
        printf("bit %zu of byte %zu: %s\n", bit % 8, bit / 8, complaint);
    put_back(sweep, sweep->whole.size);
    return complaint != NULL;
}

/* LMDB's own structures are at the start of each page, and among the values at its end. */
static bool is_in_head(size_t bit, size_t page)
{
    return bit / 8 % page < (bit / 8 < 2 * page ? STATE_UNTIL : 40) || bit / 8 % page >= page - 128;
}

static void sweep_flips(bool is_closed)
{
    struct sweep sweep = sweep_new(is_closed);
    size_t page = (size_t)getpagesize(), bits = 8 * sweep.whole.size;
    uint64_t seed = is_closed;
    int wrong = 0;
    for (size_t bit = 0; bit < bits; bit++) {
        size_t at = bit / 8 % page;
        bool is_state = bit / 8 < 2 * page && at >= STATE_FROM && at < STATE_UNTIL;
        size_t odds = is_in_head(bit, page) ? bits / SAMPLES / 24 : bits / SAMPLES * 4;
        if (is_wide)
            odds = is_in_head(bit, page) ? 1 : 32;
        if (is_state || random_next(&seed) % odds == 0)
            wrong += flip(&sweep, bit);
    }
    sweep_end(&sweep, "flips");
    assert_int_equal(wrong, 0);
}

TEST(a_flip_in_a_closed_tape_is_refused_or_harmless)
{
    sweep_flips(true);
}

TEST(so_is_one_in_a_tape_whose_writer_was_killed)
{
    sweep_flips(false);
}

TEST(so_is_a_cut)
{
    struct sweep sweep = sweep_new(true);
    int wrong = 0;
    for (size_t size = 0; size < sweep.whole.size; size += is_wide ? 7 : size % 2 ? 1023 : 1) {
        put_back(&sweep, size);
        const char *complaint = judge(&sweep);
        if (complaint)
            printf("a cut at %zu: %s\n", size, complaint);
        wrong += complaint != NULL;
    }
    sweep_end(&sweep, "cuts");
    assert_int_equal(wrong, 0);
}

int main(int count, char **words)
{
    is_wide = count > 1 && string_equal(words[1], "wide");
    if (count > 2)
        cmocka_set_test_filter(words[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flip_in_a_closed_tape_is_refused_or_harmless),
        cmocka_unit_test(so_is_one_in_a_tape_whose_writer_was_killed),
        cmocka_unit_test(so_is_a_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
