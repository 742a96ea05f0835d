/* Reads shell text for expansions that have a default. It does not follow what a script runs. */
#include "cli/record/launchers.h"

#include "cli/common/messages.h"
#include "os/command/binary.h"
#include "os/command/files.h"
#include "os/command/opengl.h"
#include "os/command/self.h"

enum { STATUS_NOT_FOUND = 127, MAX_SCRIPT_SIZE = 256 * 1024 };

static struct path_variable {
    const char *name;
    bool was_unset;
    char objection[320];
} variables[] = {{.name = LIBRARY_PATH_VARIABLE}, {.name = EGL_FOLDERS_VARIABLE}};

static bool is_in_comment(const char *text, const char *place)
{
    while (place > text && place[-1] != '\n')
        place--;
    return place[strspn(place, " \t")] == '#';
}

static bool gives_default(const char *text, const char *name)
{
    for (const char *next = text; (next = strstr(next, "${"));) {
        next += 2;
        if (strncmp(next, name, strlen(name)) != 0)
            continue;
        next += strlen(name);
        next += *next == ':';
        if ((*next == '-' || *next == '=') && next[1 + strspn(next + 1, "\"'")] != '}' &&
            !is_in_comment(text, next))
            return true;
    }
    return false;
}

static void text_search(const char *text, const char *source)
{
    for (struct path_variable *each = variables; each < variables + COUNT_OF(variables); each++) {
        if (each->was_unset && gives_default(text, each->name))
            snprintf(each->objection, sizeof each->objection,
                     "%.160s gives %s a default, so record left it unset", source, each->name);
    }
}

/* The text ends at the first zero, which a binary file has early. Frees the path. */
static void file_search(char *path)
{
    FILE *file = path ? os_open(path, "r") : NULL;
    if (file) {
        char *text = allocated(malloc(MAX_SCRIPT_SIZE + 1));
        text[fread(text, 1, MAX_SCRIPT_SIZE, file)] = '\0';
        text_search(text, path);
        free(text);
        fclose(file);
    }
    free(path);
}

/* A shell runs a script from the working folder as well as from PATH. */
static void script_search(const char *name)
{
    file_search(os_program_find(name));
    if (!strchr(name, '/'))
        file_search(os_program_find(PATH_OF("./%s", name)));
}

void launchers_examine(char *const *command)
{
    for (struct path_variable *each = variables; each < variables + COUNT_OF(variables); each++)
        each->was_unset = !os_variable_or(each->name, NULL);
    for (; command && *command; command++) {
        text_search(*command, "the command");
        script_search(*command);
        struct text_list words = text_split(*command, " \t\n;&|()\"'");
        for (size_t i = 0; i < words.count; i++) {
            if (strcmp(words.items[i], *command) != 0)
                script_search(words.items[i]);
        }
        text_list_free(&words);
    }
}

const char *launchers_objection(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (variables[i].objection[0] && strcmp(variables[i].name, variable) == 0)
            return variables[i].objection;
    }
    return NULL;
}

void launchers_explain_status(int status)
{
    if (status == STATUS_NOT_FOUND && variables[0].was_unset &&
        os_variable_or(variables[0].name, NULL))
        say("if a library was not found: record set LD_LIBRARY_PATH, which a script may fill in "
            "only when it is unset; --api vulkan,opencl leaves it alone");
}
