/* Starts and ends the pool servers. One has its folder in memory and one beside the parts, since
 * many sandboxes hide just one of the two. */
#include "cli/record/drain/server.h"

#include "cli/common/base.h"
#include "cli/record/drain/calls.h"
#include "os/command/self.h"
#include "os/command/servers.h"
#include "os/command/shared_files.h"
#include "os/shared.h"

/* With less room in memory, as in a container, pools could take what the program counts on. */
#define AMPLE_BYTES ((uint64_t)1 << 30)

static struct pool_server {
    struct os_shared_folder folder;
    int pid;
    int command_pid;
} servers[2];
static size_t server_count;

/* If `record` is killed, the writers go on for as long as their processes do. */
static bool serve(void *context)
{
    const struct pool_server *server = context;
    struct mailbox *mailbox = server->folder.mailbox;
    os_life_sign_hold(mailbox->server.words);
    calls_begin(server->folder.path, server->command_pid);
    while (!os_is_asked_to_finish() && !os_server_is_orphaned()) {
        calls_answer(mailbox);
        if (!os_is_asked_to_finish())
            os_shared_await_signal(&mailbox->wake, 100 * NS_PER_MS);
    }
    __atomic_store_n(&mailbox->is_closed, 1, __ATOMIC_RELAXED);
    const bool is_whole = calls_end();
    os_shared_folder_remove(&server->folder);
    return is_whole;
}

static void server_add(const char *parent, char **mailbox_paths)
{
    struct pool_server *server = &servers[server_count];
    if (strchr(parent, ':') ||
        !os_shared_folder_create(&server->folder, parent, POOLS_FOLDER_PREFIX,
                                 sizeof(struct mailbox), EXTENT_SIZE))
        return;
    struct mailbox *mailbox = server->folder.mailbox;
    mailbox->version = MAILBOX_VERSION;
    mailbox->variables_hash =
        mailbox_variables_hash(getenv("GPUZONE_OUTPUT"), getenv("GPUZONE_SNAPSHOT_OUTPUT"));
    server->command_pid = os_own_pid();
    server->pid = os_server_start(POOL_SERVER_NAME, server->folder.lock, serve, server);
    if (server->pid < 0) {
        os_shared_folder_remove(&server->folder);
        os_shared_folder_close(&server->folder);
        return;
    }
    server_count++;
    text_append(mailbox_paths, ":", "%s", server->folder.mailbox_path);
}

void pool_servers_start(const char *parts_folder)
{
    uint64_t free_bytes;
    const char *memory = os_memory_folder(&free_bytes);
    char *beside =
        text_format("%.*s", (int)(strrchr(parts_folder, '/') - parts_folder), parts_folder);
    char *mailbox_paths = NULL;
    server_add(free_bytes >= AMPLE_BYTES ? memory : beside, &mailbox_paths);
    server_add(free_bytes >= AMPLE_BYTES ? beside : memory, &mailbox_paths);
    os_variable_set(MAILBOX_VARIABLE, mailbox_paths);
    free(mailbox_paths);
    free(beside);
}

bool pool_servers_finish(void)
{
    for (size_t i = 0; i < server_count; i++)
        os_server_ask_to_finish(servers[i].pid);
    bool is_whole = true;
    for (size_t i = 0; i < server_count; i++) {
        const struct os_ending ending = os_server_await(servers[i].pid);
        if (ending.signal) {
            say("warning: a process that serves the recorders was killed, so events may be "
                "missing");
            os_shared_folder_remove(&servers[i].folder);
        }
        os_shared_folder_close(&servers[i].folder);
        is_whole &= ending.status == 0;
    }
    return is_whole;
}
