// Tracy's CPU zone, and its equivalents of the other events.
#include "bench/tracy/peer.h"

#include <tracy/Tracy.hpp>

TRACY_PEER_EXPORT void loop_of_tracy_zones(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        ZoneScopedN("zone");
    }
}

// Tracy has no categories, but a zone can be switched off at run time.
static volatile bool category_is_on = true;

TRACY_PEER_EXPORT void with_number(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        ZoneNamedN(zone, "zone", category_is_on);
        ZoneValueV(zone, i);
    }
}

TRACY_PEER_EXPORT void with_string(uint64_t count)
{
    static const char text[] = "textures/stone.png";
    for (uint64_t i = 0; i < count; i++) {
        ZoneNamedN(zone, "zone", category_is_on);
        ZoneTextV(zone, text, sizeof text - 1);
    }
}

TRACY_PEER_EXPORT void counter(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        TracyPlot("counter", static_cast<int64_t>(i));
}

// A lock() would also record a wait. This is Tracy's cheapest way to a hold.
TRACY_PEER_EXPORT void hold(uint64_t count)
{
    static constexpr tracy::SourceLocationData place{nullptr, "lock", __FILE__, __LINE__, 0};
    static auto *lock = new tracy::LockableCtx(&place);
    for (uint64_t i = 0; i < count; i++) {
        lock->AfterTryLock(true);
        lock->AfterUnlock();
    }
}

TRACY_PEER_EXPORT void allocation(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        TracyAllocN(&count, 64, "pool");
        TracyFreeN(&count, "pool");
    }
}
