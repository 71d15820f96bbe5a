#include "common/net/socket.h"
#include "tests/unit/unit.h"

#include <unistd.h>
#include <uv.h>

/* One socket on a loop that the test turns by hand. */
struct rig {
    uv_loop_t uv;
    struct socket_layer *layer;
    struct socket *socket;
    int peer;
    size_t received, turns;
    bool is_last, has_closed;
};

static const char zeros[2 * SOCKET_READ_SIZE + 1];

static void on_data(void *owner, struct text bytes)
{
    ((struct rig *)owner)->received += bytes.size;
}

/* It always has more, unless it `is_last`. */
static bool on_writable(void *owner, struct buffer *out)
{
    struct rig *rig = owner;
    rig->turns++;
    buffer_append(out, (struct text){zeros, SOCKET_READ_SIZE});
    socket_want_write(rig->socket);
    return !rig->is_last;
}

static void on_close(void *owner)
{
    ((struct rig *)owner)->has_closed = true;
}

static void ignore(UNUSED void *context)
{
}

static void rig_open(struct rig *rig)
{
    static const struct socket_events events = {on_data, on_writable, on_close};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    uv_loop_init(&rig->uv);
    rig->layer = socket_layer_new(&rig->uv, ignore, NULL);
    rig->socket = socket_adopt(rig->layer, ends[0], &events, rig);
    rig->peer = ends[1];
}

static void rig_close(struct rig *rig)
{
    if (!rig->has_closed)
        socket_release(rig->socket);
    uv_run(&rig->uv, UV_RUN_DEFAULT);
    socket_layer_free(rig->layer);
    assert_int_equal(uv_loop_close(&rig->uv), 0);
    close(rig->peer);
}

static void turn(struct rig *rig, int times)
{
    while (times--) {
        socket_layer_flush(rig->layer);
        uv_run(&rig->uv, UV_RUN_NOWAIT);
    }
}

static size_t drain(int descriptor)
{
    char bytes[4096];
    size_t total = 0;
    for (ssize_t size; (size = read(descriptor, bytes, sizeof bytes)) > 0;)
        total += (size_t)size;
    return total;
}

TEST(a_turn_reads_one_buffer_and_none_while_input_is_held)
{
    struct rig rig = {0};
    rig_open(&rig);
    assert_int_equal(write(rig.peer, zeros, sizeof zeros), sizeof zeros);
    turn(&rig, 1);
    assert_int_equal(rig.received, SOCKET_READ_SIZE);
    socket_hold_input(rig.socket, true);
    turn(&rig, 3);
    assert_int_equal(rig.received, SOCKET_READ_SIZE);
    socket_hold_input(rig.socket, false);
    turn(&rig, 1);
    assert_int_equal(rig.received, 2 * SOCKET_READ_SIZE);
    turn(&rig, 1);
    assert_int_equal(rig.received, sizeof zeros);
    rig_close(&rig);
}

TEST(an_owner_gets_no_turn_while_its_peer_does_not_read)
{
    struct rig rig = {0};
    rig_open(&rig);
    socket_want_write(rig.socket);
    turn(&rig, 1000);
    size_t turns = rig.turns;
    assert_in_range(turns, 1, 200);
    assert_false(socket_layer_flush(rig.layer));
    assert_in_range(drain(rig.peer), (turns - 1) * SOCKET_READ_SIZE, turns * SOCKET_READ_SIZE);
    turn(&rig, 3);
    assert_true(rig.turns > turns);
    rig_close(&rig);
}

TEST(the_last_bytes_go_before_the_socket_closes)
{
    struct rig rig = {.is_last = true};
    rig_open(&rig);
    socket_want_write(rig.socket);
    turn(&rig, 3);
    assert_true(rig.has_closed);
    assert_int_equal(rig.turns, 1);
    assert_int_equal(drain(rig.peer), SOCKET_READ_SIZE);
    rig_close(&rig);
}

TEST(the_owner_hears_of_an_abort_only_from_the_loop)
{
    struct rig rig = {0};
    rig_open(&rig);
    socket_abort(rig.socket);
    socket_want_write(rig.socket);
    assert_false(rig.has_closed);
    turn(&rig, 1);
    assert_true(rig.has_closed);
    assert_int_equal(rig.turns, 0);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_turn_reads_one_buffer_and_none_while_input_is_held),
        cmocka_unit_test(an_owner_gets_no_turn_while_its_peer_does_not_read),
        cmocka_unit_test(the_last_bytes_go_before_the_socket_closes),
        cmocka_unit_test(the_owner_hears_of_an_abort_only_from_the_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
