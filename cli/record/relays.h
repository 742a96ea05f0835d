/* Putting the OpenGL layer between libglvnd and each of its vendors. */
#ifndef GPUZONE_CLI_RECORD_RELAYS_H
#define GPUZONE_CLI_RECORD_RELAYS_H

/* Takes the folders of the layer's libraries, of which the second need not exist, and the command
 * if it is known. Returns NULL, or else why it could not, which is to be freed. */
char *relays_offer(const char *folder, const char *folder_32, char *const *command);

#endif
