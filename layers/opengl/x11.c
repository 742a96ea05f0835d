/* Xlib calls an extension back when a display is closed, and the server knows which windows exist.
 * The lock is never held across a call of Xlib, which a program may have locked itself. */
#include "layers/opengl/x11.h"

#include "layers/opengl/engine.h"
#include "layers/opengl/real_dlsym.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

struct xcb_cookie {
    unsigned sequence;
};

struct x11_resource {
    struct x11_resource *next;
    void *display;
    unsigned long window; /* 0: the display itself */
    bool can_ask;         /* whether it exists: the core protocol does not know a GLXWindow */
    bool has_waiter;
    pthread_t waiter; /* ours, which was left waiting for the program to unlock the display */
};

static void (*_Atomic lock_display)(void *), (*_Atomic unlock_display)(void *);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct x11_resource *first;

/* Loads the library for good. NULL if it, or the function, is missing. */
static void *function_of(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY);
    void *found = handle ? real_dlsym(handle, name) : NULL;
    dlerror();
    return found;
}

static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    for (struct x11_resource *each = first; each; each = each->next)
        each->has_waiter = false;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

static bool is_watched(const void *display, unsigned long window)
{
    pthread_mutex_lock(&lock);
    const struct x11_resource *each = first;
    while (each && (each->display != display || each->window != window))
        each = each->next;
    pthread_mutex_unlock(&lock);
    return each != NULL;
}

static void add(struct x11_resource resource)
{
    struct x11_resource *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    pthread_mutex_lock(&lock);
    resource.next = first;
    *copy = resource;
    first = copy;
    pthread_mutex_unlock(&lock);
}

/* Takes the display's entries off the list, or only those that the server can be asked about. */
static struct x11_resource *take(const void *display, bool takes_all)
{
    struct x11_resource *taken = NULL;
    pthread_mutex_lock(&lock);
    for (struct x11_resource **link = &first; *link;) {
        struct x11_resource *each = *link;
        if (each->display == display && (takes_all || each->can_ask)) {
            *link = each->next;
            each->next = taken;
            taken = each;
        } else {
            link = &each->next;
        }
    }
    pthread_mutex_unlock(&lock);
    return taken;
}

void x11_forget_display(void *display)
{
    for (struct x11_resource *each = take(display, true), *next; each; each = next) {
        next = each->next;
        /* A program may close a display that it has locked. */
        for (; each->has_waiter && pthread_tryjoin_np(each->waiter, NULL) == EBUSY; sched_yield())
            atomic_load (&unlock_display)(display);
        free(each);
    }
}

/* The extension that was added last is called first, and so before the driver's. */
void x11_watch_display(void *display, x11_close_fn *on_close)
{
    if (is_watched(display, 0))
        return;
    const int saved_errno = errno;
    const int *(*add_extension)(void *) = function_of("libX11.so.6", "XAddExtension");
    void *(*set_close)(void *, int, x11_close_fn *) =
        function_of("libX11.so.6", "XESetCloseDisplay");
    const int *number = add_extension && set_close ? add_extension(display) : NULL;
    if (number)
        set_close(display, *number, on_close);
    lock_display = function_of("libX11.so.6", "XLockDisplay");
    unlock_display = function_of("libX11.so.6", "XUnlockDisplay");
    /* Loaded early, since a program may forbid itself to open files once it has a context. */
    function_of("libX11-xcb.so.1", "XGetXCBConnection");
    add((struct x11_resource){.display = display});
    errno = saved_errno;
}

static void *lock_once(void *display)
{
    atomic_load (&lock_display)(display);
    atomic_load (&unlock_display)(display);
    return NULL;
}

bool x11_is_open_to_threads(void *display)
{
    pthread_t waiter;
    if (!lock_display || !unlock_display || !thread_start(&waiter, lock_once, display))
        return false;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(waiter, NULL, &deadline) == 0)
        return true;
    add((struct x11_resource){.display = display, .has_waiter = true, .waiter = waiter});
    return false;
}

/* Asks through XCB, which hands an error to the caller and not to the program's handler. */
static bool server_knows(void *display, unsigned long window)
{
    void *(*connection_of)(void *) = function_of("libX11-xcb.so.1", "XGetXCBConnection");
    struct xcb_cookie (*ask)(void *, uint32_t) = function_of("libxcb.so.1", "xcb_get_geometry");
    void *(*await)(void *, struct xcb_cookie, void **) =
        function_of("libxcb.so.1", "xcb_get_geometry_reply");
    if (!connection_of || !ask || !await)
        return false;
    void *connection = connection_of(display), *error = NULL;
    void *reply = await(connection, ask(connection, (uint32_t)window), &error);
    const bool exists = reply != NULL;
    free(reply);
    free(error);
    return exists;
}

void x11_watch_window(void *display, unsigned long window, x11_close_fn *on_close)
{
    if (is_watched(display, window))
        return;
    const int saved_errno = errno;
    x11_watch_display(display, on_close);
    for (struct x11_resource *each = take(display, false), *next; each; each = next) {
        next = each->next;
        if (server_knows(display, each->window))
            add(*each);
        else
            window_destroying(each->window);
        free(each);
    }
    add((struct x11_resource){
        .display = display, .window = window, .can_ask = server_knows(display, window)});
    errno = saved_errno;
}
