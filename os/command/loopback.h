/* The socket on which the viewer is served, and what the system knows of those who connect. */
#ifndef GPUZONE_OS_COMMAND_LOOPBACK_H
#define GPUZONE_OS_COMMAND_LOOPBACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Listens on 127.0.0.1. A port of 0 becomes a free one. Returns the socket, or -1 with errno set.
 */
int os_loopback_listen(uint16_t *port);

/* Whether the other end has closed the connection. Never waits. */
bool os_peer_has_left(int socket);

/* Whether the other end of a loopback connection belongs to our own user. False if unknown. */
bool os_peer_is_own_user(int socket);

/* Bytes that nobody can guess. False with errno set. */
bool os_secret_make(void *bytes, size_t size);

#endif
