/* gpuzone for C++17: all of the C API that needs no graphics header, and what C cannot say.
 * GPUZONE_SCOPE, GPUZONE_FUNCTION and GPUZONE_SCOPE_WITH also end their zones on an exception.
 * gpuzone_name(), gpuzone_text() and gpuzone_string() also take standard strings and views. */
#ifndef GPUZONE_GPUZONE_HPP
#define GPUZONE_GPUZONE_HPP

#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/gpu.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>
#include <gpuzone/system.h>

#include <string_view>

/* A GPU zone to the end of the enclosing block. The arguments are those of gpu_zone_begin(). */
#define GPUZONE_GPU_SCOPE(target, name) GPUZONE_GPU_SCOPE_(target, name)

/* Leaves no symbol, so that files with and without GPUZONE_COMPILE_OUT can be linked together. */
#define GPUZONE_METHOD_ __attribute__((always_inline))

namespace gpuzone
{

/* Owns what GPUZONE_OPEN gives, and closes it. On a track, it may move to another thread. */
class zone
{
  public:
    GPUZONE_METHOD_ zone() noexcept : open_(gpuzone_no_zone_())
    {
    }
    GPUZONE_METHOD_ explicit zone(gpuzone_zone open) noexcept : open_(open)
    {
    }
    GPUZONE_METHOD_ zone(zone &&other) noexcept : open_(other.release())
    {
    }
    GPUZONE_METHOD_ ~zone()
    {
        GPUZONE_CLOSE(open_);
    }

    /* Closes the zone held. Zones nest, so assign {} before opening the next on its thread or
     * track. */
    GPUZONE_METHOD_ zone &operator=(zone &&other) noexcept
    {
        const gpuzone_zone taken = other.release();
        GPUZONE_CLOSE(open_);
        open_ = taken;
        return *this;
    }

    /* Gives the zone up, for GPUZONE_CLOSE to close it early or with attributes. */
    GPUZONE_METHOD_ gpuzone_zone release() noexcept
    {
        const gpuzone_zone open = open_;
        open_ = gpuzone_no_zone_();
        return open;
    }

  private:
    gpuzone_zone open_;
};

/* A traced std::mutex, std::shared_mutex or the like, with whichever functions that one has.
 * Wait on it with std::condition_variable_any. */
template <class Mutex> class lockable
{
  public:
    /* name is copied. */
    GPUZONE_METHOD_ explicit lockable(const char *name = nullptr)
    {
        gpuzone_lock_rename(&lock_, name);
    }
    GPUZONE_METHOD_ ~lockable()
    {
        gpuzone_lock_event(&lock_, GPUZONE_LOCK_DESTROY);
    }
    lockable(const lockable &) = delete;
    lockable &operator=(const lockable &) = delete;

    /* For GPUZONE_LOCK_MARK and gpuzone_lock_rename(). */
    GPUZONE_METHOD_ gpuzone_lock *traced() noexcept
    {
        return &lock_;
    }

    GPUZONE_METHOD_ bool try_lock()
    {
        return tried(mutex_.try_lock(), GPUZONE_LOCK_OBTAIN);
    }

    GPUZONE_METHOD_ void lock()
    {
        if (gpuzone_recording_() && try_lock())
            return;
        wait waiting(&lock_, GPUZONE_LOCK_WAIT);
        mutex_.lock();
        waiting.end(true, GPUZONE_LOCK_OBTAIN);
    }

    template <class Duration> GPUZONE_METHOD_ bool try_lock_for(const Duration &limit)
    {
        if (gpuzone_recording_() && try_lock())
            return true;
        wait waiting(&lock_, GPUZONE_LOCK_WAIT);
        return waiting.end(mutex_.try_lock_for(limit), GPUZONE_LOCK_OBTAIN);
    }

    template <class Time> GPUZONE_METHOD_ bool try_lock_until(const Time &limit)
    {
        if (gpuzone_recording_() && try_lock())
            return true;
        wait waiting(&lock_, GPUZONE_LOCK_WAIT);
        return waiting.end(mutex_.try_lock_until(limit), GPUZONE_LOCK_OBTAIN);
    }

    GPUZONE_METHOD_ void unlock()
    {
        gpuzone_lock_event(&lock_, GPUZONE_LOCK_RELEASE);
        mutex_.unlock();
    }

    GPUZONE_METHOD_ bool try_lock_shared()
    {
        return tried(mutex_.try_lock_shared(), GPUZONE_LOCK_OBTAIN_SHARED);
    }

    GPUZONE_METHOD_ void lock_shared()
    {
        if (gpuzone_recording_() && try_lock_shared())
            return;
        wait waiting(&lock_, GPUZONE_LOCK_WAIT_SHARED);
        mutex_.lock_shared();
        waiting.end(true, GPUZONE_LOCK_OBTAIN_SHARED);
    }

    template <class Duration> GPUZONE_METHOD_ bool try_lock_shared_for(const Duration &limit)
    {
        if (gpuzone_recording_() && try_lock_shared())
            return true;
        wait waiting(&lock_, GPUZONE_LOCK_WAIT_SHARED);
        return waiting.end(mutex_.try_lock_shared_for(limit), GPUZONE_LOCK_OBTAIN_SHARED);
    }

    template <class Time> GPUZONE_METHOD_ bool try_lock_shared_until(const Time &limit)
    {
        if (gpuzone_recording_() && try_lock_shared())
            return true;
        wait waiting(&lock_, GPUZONE_LOCK_WAIT_SHARED);
        return waiting.end(mutex_.try_lock_shared_until(limit), GPUZONE_LOCK_OBTAIN_SHARED);
    }

    GPUZONE_METHOD_ void unlock_shared()
    {
        gpuzone_lock_event(&lock_, GPUZONE_LOCK_RELEASE);
        mutex_.unlock_shared();
    }

  private:
    /* Records a wait, which ends as GPUZONE_LOCK_GIVE_UP if the mutex throws. */
    class wait
    {
      public:
        GPUZONE_METHOD_ wait(gpuzone_lock *lock, gpuzone_lock_action action) : awaited_(lock)
        {
            gpuzone_lock_event(awaited_, action);
        }
        GPUZONE_METHOD_ ~wait()
        {
            gpuzone_lock_event(awaited_, outcome_);
        }
        wait(const wait &) = delete;
        wait &operator=(const wait &) = delete;

        GPUZONE_METHOD_ bool end(bool held, gpuzone_lock_action obtain)
        {
            if (held)
                outcome_ = obtain;
            return held;
        }

      private:
        gpuzone_lock *awaited_;
        gpuzone_lock_action outcome_ = GPUZONE_LOCK_GIVE_UP;
    };

    GPUZONE_METHOD_ bool tried(bool held, gpuzone_lock_action obtain)
    {
        if (held)
            gpuzone_lock_event(&lock_, obtain);
        return held;
    }

    Mutex mutex_;
    gpuzone_lock lock_ = GPUZONE_LOCK_INIT(nullptr);
};

/* The rest is what the macros expand to, and not for direct use. */

#ifndef GPUZONE_COMPILE_OUT
template <class Target> class gpu_scope_
{
  public:
    GPUZONE_METHOD_ gpu_scope_(Target target, const char *name, gpuzone_site *site)
        : target_(target)
    {
        gpuzone_gpu_begin_(target_, name, site);
    }
    GPUZONE_METHOD_ ~gpu_scope_()
    {
        gpu_zone_end(target_);
    }
    gpu_scope_(const gpu_scope_ &) = delete;
    gpu_scope_ &operator=(const gpu_scope_ &) = delete;

  private:
    Target target_;
};

#define GPUZONE_GPU_SCOPE_(target, name) \
    const ::gpuzone::gpu_scope_ GPUZONE_GUARD_(target, name, GPUZONE_HERE_(""))
#else
#define GPUZONE_GPU_SCOPE_(target, name) gpu_zone_begin(target, name)
#endif

} // namespace gpuzone

GPUZONE_INLINE_ gpuzone_attribute gpuzone_characters_(uint32_t type, const char *key,
                                                      std::string_view text)
{
    return gpuzone_sized(gpuzone_narrow_(type, key, text.data()), text.size());
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_characters_(uint32_t type, const char *key,
                                                      std::wstring_view text)
{
    return gpuzone_sized(gpuzone_wide_(type, key, text.data()), text.size());
}

#endif
