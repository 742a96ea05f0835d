/* os/command/loopback.h on Linux. */
#include "os/command/loopback.h"

#include "base/text.h"
#include "os/command/files.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

int os_loopback_listen(uint16_t *port)
{
    struct sockaddr_in address = {AF_INET, htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Without reuse, a port stays taken for a minute after its server has ended. */
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    const int error = errno;
    os_descriptor_close(listener);
    errno = error;
    return -1;
}

bool os_peer_has_left(int socket)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLRDHUP}, 1, 0) > 0;
}

/* Only the kernel's table of connections says who owns the other end. A socket that its owner has
 * closed is listed as root's, so only an established one counts. */
bool os_peer_is_own_user(int socket)
{
    enum { USER = 7 }; /* the column */
    struct sockaddr_in own = {0}, peer = {0};
    FILE *table =
        getsockname(socket, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0 &&
                getpeername(socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0
            ? os_open("/proc/self/net/tcp", "r")
            : NULL;
    if (!table)
        return false;
    char *wanted = text_format(": %08X:%04X %08X:%04X 01 ", peer.sin_addr.s_addr,
                               ntohs(peer.sin_port), own.sin_addr.s_addr, ntohs(own.sin_port));
    bool is_own = false;
    for (char line[256]; fgets(line, sizeof line, table);) {
        if (!strstr(line, wanted))
            continue;
        struct text_list fields = text_split(line, " ");
        is_own = fields.count > USER && strtoul(fields.items[USER], NULL, 10) == geteuid();
        text_list_free(&fields);
    }
    free(wanted);
    fclose(table);
    return is_own;
}

bool os_secret_make(void *bytes, size_t size)
{
    return getrandom(bytes, size, 0) == (ssize_t)size;
}
