/* The hooks of GLX. Displays and windows may end with no call of GLX, but Xlib calls an extension
 * back when a display is closed, and the server knows which windows exist. */
#include "layers/opengl/engine.h"
#include "layers/opengl/real_dlsym.h"
#include "layers/opengl/window_calls.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum { GLX_BACK_BUFFER_AGE = 0x20F4, GL_VERSION = 0x1F02 };

void *glXGetCurrentContext(void);

static const struct gl_system *glx(void)
{
    return &glx_drivers[thread_slot].system;
}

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

/* Never held across a call of Xlib, which a program may have locked itself. */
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

/* Xlib calls this while the display's contexts can still be used. */
static int on_display_close(void *display, void *codes)
{
    (void)codes;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        display_closing(&glx_drivers[slot].system, display);
    for (struct x11_resource *each = take(display, true), *next; each; each = next) {
        next = each->next;
        /* A program may close a display that it has locked. */
        for (; each->has_waiter && pthread_tryjoin_np(each->waiter, NULL) == EBUSY; sched_yield())
            atomic_load (&unlock_display)(display);
        free(each);
    }
    return 0;
}

/* The extension that was added last is called first, and so before the driver's. */
static void x11_watch_display(void *display)
{
    if (is_watched(display, 0))
        return;
    const int saved_errno = errno;
    const int *(*add_extension)(void *) = function_of("libX11.so.6", "XAddExtension");
    void *(*set_close)(void *, int, int (*)(void *, void *)) =
        function_of("libX11.so.6", "XESetCloseDisplay");
    const int *number = add_extension && set_close ? add_extension(display) : NULL;
    if (number)
        set_close(display, *number, on_display_close);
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

/* False if another thread cannot get at the display within a second, as when the caller has locked
 * it. Xlib has no way to ask. */
static bool x11_is_open_to_threads(void *display)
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

/* Before a swap. If the window is new, watches its display, and tells the engine which earlier
 * windows are gone. */
static void x11_watch_window(void *display, unsigned long window)
{
    if (is_watched(display, window))
        return;
    const int saved_errno = errno;
    x11_watch_display(display);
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

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses

/* An earlier context with the new one's handle may have ended unseen, with a display on which it
 * was never current. */
#define CREATE(name, type, parameters, arguments)                              \
    type name parameters                                                       \
    {                                                                          \
        type context = NEXT(name) arguments;                                   \
        context_created((struct gl_identity){glx(), display, context}, share); \
        return context;                                                        \
    }

#define BIND(name, type, parameters, arguments)                             \
    type name parameters                                                    \
    {                                                                       \
        const struct gl_binding wanted = {{glx(), display, context}, draw}; \
        type result;                                                        \
        BOUND(#name, wanted, result, result = NEXT(name) arguments);        \
        if (result && context && thread_state)                              \
            x11_watch_display(display);                                     \
        return result;                                                      \
    }

/* Only the swap of the current drawable is sure to flush. */
#define SWAP_BODY(name, statement, succeeded)                                                     \
    READ_STATE();                                                                                 \
    if (state)                                                                                    \
        x11_watch_window(display, drawable);                                                      \
    SWAPPED(glx(), #name, drawable,                                                               \
            window_is_current(drawable) ? GL_CALL_SWAP : GL_CALL_IDLE_SWAP, statement, succeeded, \
            GL_CALL_SWAP)

#define SWAP(name, type, parameters, arguments)      \
    type name parameters                             \
    {                                                \
        SWAP_BODY(name, NEXT(name) arguments, true); \
    }
// NOLINTEND(bugprone-macro-parentheses)

GLX_CALLS(DEFINE_CALL)

static const struct hook_entry hooks[] = {GLX_CALLS(HOOK_ENTRY)};
const struct hook_list glx_hooks = HOOK_LIST(hooks);

static gl_function function(const char *name)
{
    return NEXT(glXGetProcAddressARB)(name);
}

static void *current(void)
{
    return NEXT(glXGetCurrentContext)();
}

static void *run_borrowed(void *argument)
{
    const struct borrow_request *request = argument;
    borrow_begin(request);
    if (NEXT(glXMakeContextCurrent)(request->context.display, 0, 0, request->context.handle)) {
        request->use(request->argument);
        NEXT(glXMakeContextCurrent)(request->context.display, 0, 0, NULL);
    }
    return NULL;
}

/* Whether the thread has a current context, even one that the hooks did not see, such as
 * OSMesa's. */
static bool has_binding(void)
{
    const char *(*get_string)(unsigned) = (const char *(*)(unsigned))function("glGetString");
    return bound_context() || !get_string || get_string(GL_VERSION);
}

/* Borrows on this thread where it can, since the thread may have locked the display, and Mesa's
 * software drivers call Xlib when they let go of the context's last window. A thread that has a
 * binding needs a new thread, since that cannot always be put back. Not at exit: the program may be
 * in an X error's handler, with Mesa's locks held. */
static void borrow(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument)
{
    if (at_exit)
        return;
    const unsigned slot = thread_slot;
    thread_slot = ((const struct gl_driver *)context.system)->slot;
    struct borrow_request request = {context, use, argument};
    if (!has_binding())
        borrow_here(run_borrowed, &request);
    else if (x11_is_open_to_threads(context.display))
        borrow_on_new_thread(run_borrowed, &request);
    thread_slot = slot;
}

/* A driver that refuses a context with no drawable raises an X error, which ends the program. */
#define DRIVER(number, ...)                                                                        \
    {{.function = function, .current = current, .borrow = borrow, .borrows_only_from_mesa = true}, \
     .slot = number},
struct gl_driver glx_drivers[SLOT_COUNT] = {EACH_SLOT(DRIVER, )};

void glXDestroyContext(void *display, void *context)
{
    if (context)
        context_destroying((struct gl_identity){glx(), display, context});
    NEXT(glXDestroyContext)(display, context);
}

void glXDestroyWindow(void *display, x_id window)
{
    window_destroying(window);
    NEXT(glXDestroyWindow)(display, window);
}

void glXQueryDrawable(void *display, x_id drawable, int attribute, unsigned *value)
{
    READ_STATE();
    FIRST_DRAW(attribute == GLX_BACK_BUFFER_AGE, GL_WINDOW_BY_NAME,
               NEXT(glXQueryDrawable)(display, drawable, attribute, value));
}

int64_t glXSwapBuffersMscOML(void *display, x_id drawable, int64_t target, int64_t divisor,
                             int64_t remainder)
{
    int64_t result;
    SWAP_BODY(glXSwapBuffersMscOML,
              result = NEXT(glXSwapBuffersMscOML)(display, drawable, target, divisor, remainder),
              result >= 0);
    return result;
}

void glXWaitGL(void)
{
    READ_STATE();
    REPORTED("glXWaitGL", GL_CALL_WAIT, NEXT(glXWaitGL)(), true);
}
