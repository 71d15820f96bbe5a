/* Targets for tapes, and for what is made into one. */
#include "tape/commands/tapes.h"
#include "common/base/random.h"
#include "common/os/file.h"
#include "tape/format/file.h"
#include "tape/format/layout.h"
#include "tests/fuzz/targets.h"

#include <unistd.h>
#include <zstd.h>

#define TAPE "input.tape"
#define COPY "copy.tape"

/* Whatever a command makes of it must be a sound tape. */
static void cut(struct tape_choice choice, struct redaction_options redaction)
{
    struct error error;
    unlink(COPY);
    if (tape_cut(TAPE, choice, &redaction, COPY, &error))
        REQUIRE(tape_verify(COPY, &error));
}

/* One command for each input keeps inputs quick. Its bytes choose which. */
static void use_tape(struct text input)
{
    struct error error;
    struct tape_choice all = {0};
    struct redaction_options usual = {0};
    switch (random_mix_text(0, input) % 8) {
    case 0:
        tape_verify(TAPE, &error);
        break;
    case 1:
        tape_print_info(TAPE, input.size % 2, &error);
        break;
    case 2:
        tape_print_log(TAPE, all, true, &error);
        break;
    case 3:
        tape_export(TAPE, all, &error);
        break;
    case 4:
        tape_export_state(TAPE, all, "end", &error);
        break;
    case 5:
        cut((struct tape_choice){.salvages = true}, usual);
        break;
    case 6:
        cut((struct tape_choice){.span.from = "1s"}, usual);
        break;
    default:
        cut(all, (struct redaction_options){.drops_configmap_data = true, .anonymises = true});
    }
}

/* The file itself. Checksums keep mutations out of the records, which have the next target. */
void fuzz_tape(struct text input)
{
    struct error error;
    REQUIRE(file_write(TAPE, input, 0600, &error));
    use_tape(input);
}

static void put_sealed(MDB_txn *transaction, MDB_dbi table, struct text key, struct text plain)
{
    ZSTD_CCtx *context = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(plain.size);
    AUTO_FREE char *frame = memory_allocate(room);
    size_t size = ZSTD_compress2(context, frame, room, plain.data, plain.size);
    ZSTD_freeCCtx(context);
    REQUIRE(!ZSTD_isError(size));
    MDB_val name = tape_value(key), value = {size, frame};
    REQUIRE(!mdb_put(transaction, table, &name, &value, 0));
}

/* A header, a summary, a block and perhaps an index, parted by form feeds. Each gets the right
 * checksum, as on a tape that another program wrote. */
void fuzz_records(struct text input)
{
    unlink(TAPE);
    MDB_env *environment;
    MDB_txn *transaction;
    MDB_dbi table;
    REQUIRE(!mdb_env_create(&environment));
    REQUIRE(!mdb_env_open(environment, TAPE, TAPE_OPEN_FLAGS | MDB_NOSYNC, 0600));
    REQUIRE(!mdb_txn_begin(environment, NULL, 0, &transaction));
    REQUIRE(!mdb_dbi_open(transaction, NULL, 0, &table));
    MDB_val name = tape_value(KEY_VERSION), version = tape_value(TEXT("1"));
    REQUIRE(!mdb_put(transaction, table, &name, &version, 0));
    struct numbered_key block = tape_key(KEY_BLOCK, 0), index = tape_key(KEY_INDEX, 0);
    const struct text keys[] = {KEY_HEADER, KEY_SUMMARY, KEY_TEXT(block), KEY_TEXT(index)};
    struct text rest = input;
    ARRAY_EACH (key, keys)
        if (rest.size)
            put_sealed(transaction, table, *key, text_cut(&rest, '\f'));
    REQUIRE(!mdb_txn_commit(transaction));
    mdb_env_close(environment);

    use_tape(input);
}

void fuzz_import(struct text input)
{
    struct error error;
    REQUIRE(file_write("input.jsonl", input, 0600, &error));
    unlink(TAPE);
    if (!tape_import("input.jsonl", &(struct redaction_options){.masks_values = true}, TAPE,
                     &error))
        return;
    REQUIRE(tape_verify(TAPE, &error));
    use_tape(input);
}
