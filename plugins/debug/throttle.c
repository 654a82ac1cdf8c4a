/* The device "throttle": makes what is below it as slow as a disc or a network. */
#include "debug.h"

#include <time.h>

#define NS_PER_SECOND 1000000000U

typedef struct Throttle {
    Observer observer;
    uint64_t bytes_per_second;
    uint64_t latency_ns;
    _Atomic uint64_t free_at_ns; /* all files and threads share one channel */
} Throttle;

static void throttle_after(VfsLayer *layer, const Event *event, VfsStatus status)
{
    Throttle *throttle = layer->state;
    bool found_end =
        event->operation == OPERATION_READ && event->moved_bytes == 0 && status == VFS_OK;
    if (event->operation == OPERATION_CLOSE || event->operation == OPERATION_SIZE || found_end)
        return; /* a real device knows these without asking the medium */
    uint64_t now = layer->host->now_ns();
    uint64_t done = now;
    if (throttle->bytes_per_second > 0 && event->moved_bytes > 0) {
        double seconds = (double)event->moved_bytes / (double)throttle->bytes_per_second;
        uint64_t free_at = throttle->free_at_ns;
        do
            done = (free_at > now ? free_at : now) + (uint64_t)(seconds * NS_PER_SECOND);
        while (!atomic_compare_exchange_weak(&throttle->free_at_ns, &free_at, done));
    }
    /* A signal ends a sleep early, and Windows rounds one down to whole milliseconds. */
    for (done += throttle->latency_ns; now < done; now = layer->host->now_ns())
        nanosleep(&(struct timespec){(time_t)((done - now) / NS_PER_SECOND),
                                     (long)((done - now) % NS_PER_SECOND)},
                  NULL);
}

static VfsStatus throttle_create(VfsLayer *layer)
{
    Throttle *throttle = layer->state;
    uint64_t latency_ms = (uint64_t)layer->host->option_number(layer, "latency_ms");
    throttle->observer.after = throttle_after;
    throttle->bytes_per_second = layer->host->option_size(layer, "rate");
    throttle->latency_ns = latency_ms * 1000000;
    return VFS_OK;
}

static const VfsOption options[] = {
    {"rate", VFS_OPTION_SIZE, "0", "bytes a second, for all files together; 0 for no limit"},
    {"latency_ms", VFS_OPTION_RANGE, "0", "0..600000: added to each call"},
    {0},
};

const VfsFileDevice throttle_device = {
    .name = "throttle",
    .summary = "slows calls down",
    .layer_bytes = sizeof(Throttle),
    .options = options,
    .create = throttle_create,
};
