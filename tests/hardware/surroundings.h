/* The folder and the variables that every step runs with. */
#ifndef TESTS_HARDWARE_SURROUNDINGS_H
#define TESTS_HARDWARE_SURROUNDINGS_H

/* Moves into a new scratch folder, which is removed at exit. There, "build" leads to the bundle or
 * build folder that this program is in. Returns the names of the bundle's libraries that stand in
 * for the machine's, each after a space. */
const char *surroundings_enter(void);

#endif
