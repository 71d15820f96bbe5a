#include "replay/clock/wires.h"

#include "common/net/tcp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <sys/un.h>
#include <unistd.h>

/* As in <netinet/tcp.h>, whose `struct tcp_info` is too old. */
enum { SYN_SENT = 2, SYN_RECEIVED, FIN_WAIT_1, TIME_WAIT = 6, LAST_ACK = 9, LISTEN, CLOSING };

bool wires_open(struct wires *wires, struct error *error)
{
    *wires =
        (struct wires){.netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
    return wires->netlink >= 0 ||
           fail(error, "this system does not show its sockets: %s", strerror(errno));
}

void wires_close(struct wires *wires)
{
    if (wires->netlink >= 0)
        close(wires->netlink);
    free(wires->ends.items);
    number_list_free(&wires->called);
}

static bool has_number(const number_list *numbers, int wanted)
{
    VECTOR_EACH (number, numbers)
        if (*number == wanted)
            return true;
    return false;
}

/* Whether a connection to the address stays on this machine. IPv4 is mapped into IPv6. */
static bool is_loopback(int family, const void *bytes)
{
    struct in6_addr ip = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    if (family == AF_INET)
        memcpy(&ip.s6_addr[12], bytes, sizeof(struct in_addr));
    else
        memcpy(&ip, bytes, sizeof ip);
    if (IN6_IS_ADDR_V4MAPPED(&ip))
        return ip.s6_addr[12] == IN_LOOPBACKNET || ip.s6_addr32[3] == INADDR_ANY;
    return IN6_IS_ADDR_LOOPBACK(&ip) || IN6_IS_ADDR_UNSPECIFIED(&ip);
}

static struct destination ip_destination(int family, const void *ip, in_port_t port)
{
    struct address address = {.port = ntohs(port)};
    if (is_loopback(family, ip))
        return (struct destination){.port = address.port};
    inet_ntop(family, ip, address.host, sizeof address.host);
    return (struct destination){.outside = address_format(&address)};
}

/* Libraries use these unasked, for the names of users and for logs. Nothing waits for them. */
static bool is_system_service(const char *path)
{
    static const char *const starts[] = {"/var/run/nscd/",       "/run/nscd/",
                                         "/var/lib/sss/",        "/dev/log",
                                         "/run/systemd/userdb/", "/run/systemd/journal/"};
    ARRAY_EACH (start, starts)
        if (text_starts(text_of(path), *start))
            return true;
    return false;
}

struct destination wires_destination(const struct sockaddr_storage *address)
{
    const struct sockaddr_in *four = (const void *)address;
    const struct sockaddr_in6 *six = (const void *)address;
    const char *path = (const char *)address + offsetof(struct sockaddr_un, sun_path);
    switch (address->ss_family) {
    case AF_UNSPEC: /* it disconnects */
    case AF_NETLINK:
        return (struct destination){0};
    case AF_INET:
        return ip_destination(AF_INET, &four->sin_addr, four->sin_port);
    case AF_INET6:
        return ip_destination(AF_INET6, &six->sin6_addr, six->sin6_port);
    case AF_UNIX:
        if (is_system_service(path))
            return (struct destination){0};
        return (struct destination){
            .outside = string_format("the Unix socket %s%s", path[0] ? "" : "@", path + !path[0])};
    default:
        return (struct destination){.outside = string_copy("a socket of another kind")};
    }
}

/* Calls `each` with the answer, or with every answer to a dump. */
static bool ask(const struct wires *wires, struct inet_diag_req_v2 query, bool is_dump,
                void (*each)(void *context, struct nlmsghdr *answer), void *context)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 query;
    } request = {{.nlmsg_len = sizeof request,
                  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                  .nlmsg_flags = NLM_F_REQUEST | (is_dump ? NLM_F_DUMP : 0)},
                 query};
    if (send(wires->netlink, &request, sizeof request, 0) < 0)
        return false;
    _Alignas(struct nlmsghdr) char bytes[32 * 1024];
    do {
        ssize_t size = recv(wires->netlink, bytes, sizeof bytes, MSG_DONTWAIT);
        if (size <= 0)
            return false;
        for (struct nlmsghdr *answer = (void *)bytes; NLMSG_OK(answer, size);
             answer = NLMSG_NEXT(answer, size)) {
            if (answer->nlmsg_type == NLMSG_DONE)
                return *(const int *)NLMSG_DATA(answer) == 0;
            if (answer->nlmsg_type == NLMSG_ERROR)
                return false;
            each(context, answer);
        }
    } while (is_dump);
    return true;
}

typedef VECTOR(struct inet_diag_msg) socket_table;

static void add_socket(void *table, struct nlmsghdr *answer)
{
    VECTOR_PUSH((socket_table *)table, *(const struct inet_diag_msg *)NLMSG_DATA(answer));
}

static int compare_inodes(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool is_inside(const inode_list *inodes, const struct inet_diag_msg *socket)
{
    uint64_t inode = socket->idiag_inode;
    return inodes->count &&
           bsearch(&inode, inodes->items, inodes->count, sizeof inode, compare_inodes);
}

static int compare_ends(const void *a, const void *b)
{
    const struct inet_diag_sockid *first = &((const struct wire_end *)a)->query.id;
    const struct inet_diag_sockid *second = &((const struct wire_end *)b)->query.id;
    return first->idiag_sport != second->idiag_sport ? first->idiag_sport - second->idiag_sport
                                                     : first->idiag_dport - second->idiag_dport;
}

static const struct wire_end *peer_of(const struct wires *wires, const struct inet_diag_sockid *id)
{
    struct wire_end wanted = {
        .query.id = {.idiag_sport = id->idiag_dport, .idiag_dport = id->idiag_sport}};
    return wires->ends.count
               ? bsearch(&wanted, wires->ends.items, wires->ends.count, sizeof wanted, compare_ends)
               : NULL;
}

/* A socket has no inode before it is accepted, and after it is closed. */
static void find_ends(struct wires *wires, const socket_table *table, const inode_list *inodes,
                      const number_list *served)
{
    wires->ends.count = 0;
    VECTOR_EACH (socket, table) {
        bool is_unowned =
            !socket->idiag_inode && (has_number(served, ntohs(socket->id.idiag_sport)) ||
                                     has_number(served, ntohs(socket->id.idiag_dport)));
        struct inet_diag_req_v2 query = {.sdiag_family = socket->idiag_family,
                                         .sdiag_protocol = IPPROTO_TCP,
                                         .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                                         .id = socket->id};
        if (socket->idiag_state != LISTEN && (is_unowned || is_inside(inodes, socket)))
            VECTOR_PUSH(&wires->ends, (struct wire_end){.query = query, .is_there = true});
    }
    VECTOR_SORT(&wires->ends, compare_ends);
}

static int find_outsider(const struct wires *wires, const socket_table *table,
                         const inode_list *inodes)
{
    VECTOR_EACH (socket, table) {
        if (socket->idiag_state == LISTEN || !socket->idiag_inode)
            continue;
        bool is_local = is_loopback(socket->idiag_family, socket->id.idiag_dst);
        if (is_inside(inodes, socket) && !is_local)
            return ntohs(socket->id.idiag_sport);
        if (!is_inside(inodes, socket) && is_local && peer_of(wires, &socket->id))
            return ntohs(socket->id.idiag_dport);
    }
    return 0;
}

/* Those whose state has its bit in `states`. */
static bool dump(const struct wires *wires, unsigned states, socket_table *table)
{
    struct inet_diag_req_v2 query = {
        .sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP, .idiag_states = states};
    bool is_shown = ask(wires, query, true, add_socket, table);
    query.sdiag_family = AF_INET6; /* which a kernel may lack */
    ask(wires, query, true, add_socket, table);
    return is_shown;
}

enum listener wires_find_listener(struct wires *wires, int port, inode_list *inodes)
{
    socket_table table = {0};
    dump(wires, 1U << LISTEN, &table);
    VECTOR_SORT(inodes, compare_inodes);
    enum listener found = LISTENER_NONE;
    VECTOR_EACH (socket, &table)
        if (ntohs(socket->id.idiag_sport) == port && found != LISTENER_INSIDE)
            found = is_inside(inodes, socket) ? LISTENER_INSIDE : LISTENER_OUTSIDE;
    free(table.items);
    if (found == LISTENER_NONE && !has_number(&wires->called, port))
        VECTOR_PUSH(&wires->called, port);
    return found;
}

int wires_survey(struct wires *wires, inode_list *inodes)
{
    socket_table table = {0};
    bool is_shown = dump(wires, ~(1U << TIME_WAIT), &table);
    VECTOR_SORT(inodes, compare_inodes);
    SCOPED(number_list_free) number_list served = {0};
    VECTOR_EACH (socket, &table)
        if (socket->idiag_state == LISTEN && is_inside(inodes, socket))
            VECTOR_PUSH(&served, ntohs(socket->id.idiag_sport));
    for (size_t i = wires->called.count; i--;)
        if (has_number(&served, wires->called.items[i]))
            VECTOR_REMOVE(&wires->called, i);
    find_ends(wires, &table, inodes, &served);
    int port = find_outsider(wires, &table, inodes);
    free(table.items);
    return is_shown && served.count ? port : -1; /* kubetape's own must be among them */
}

static void read_end(void *context, struct nlmsghdr *answer)
{
    struct wire_end *end = context;
    struct inet_diag_msg *socket = NLMSG_DATA(answer);
    struct tcp_info info = {0};
    size_t size = answer->nlmsg_len - NLMSG_LENGTH(sizeof *socket);
    for (struct rtattr *part = (void *)(socket + 1); RTA_OK(part, size);
         part = RTA_NEXT(part, size))
        if (part->rta_type == INET_DIAG_INFO)
            memcpy(&info, RTA_DATA(part), MIN(RTA_PAYLOAD(part), sizeof info));
    int state = socket->idiag_state;
    bool is_closing = state == FIN_WAIT_1 || state == LAST_ACK || state == CLOSING;
    end->is_connecting = state == SYN_SENT || state == SYN_RECEIVED;
    end->unacknowledged = socket->idiag_wqueue;
    end->unsent = info.tcpi_notsent_bytes;
    end->sent = info.tcpi_bytes_sent - info.tcpi_bytes_retrans + is_closing;
    end->received = info.tcpi_bytes_received;
}

bool wires_are_quiet(struct wires *wires)
{
    VECTOR_EACH (end, &wires->ends)
        end->is_there = end->is_there && ask(wires, end->query, false, read_end, end);
    VECTOR_EACH (end, &wires->ends) {
        if (!end->is_there || !(end->unacknowledged || end->is_connecting))
            continue;
        /* An acknowledgement may be put off for 40 ms, so the other end is asked. */
        const struct wire_end *peer = peer_of(wires, &end->query.id);
        if (end->is_connecting || end->unsent || !peer || !peer->is_there ||
            peer->received < end->sent)
            return false;
    }
    return true;
}
