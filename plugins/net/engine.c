/* Runs exchanges with no thread of its own. Of the threads that wait, one drives libcurl for all of
 * them, a round at a time, and the others sleep until that round ends. While none waits, replies
 * gather in the system's socket buffers. */
#include "http.h"

#define ROUND_MS 10 /* how soon a wait sees that it was cancelled */
#define NUDGE_INTERVAL_US 1000
#define MOST_RUNNING_AHEAD 6
#define MOST_KEPT_CONNECTIONS 32L

struct Engine {
    const VfsHost *host;
    CURLM *multi;
    int64_t process;
    atomic_size_t unfinished_count;

    VfsLock *lock; /* guards these */
    VfsCondition *round_ended;
    Exchange *submitted; /* the latest first */
    bool is_driven;
    uint64_t driven_us;

    /* The driver's. */
    Exchange *active;
    CURLSH *pool; /* the connections that new tries may use, or NULL */
};

static CURLM *multi_new(void)
{
    CURLM *multi = curl_multi_init();
    if (multi)
        (void)curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, MOST_KEPT_CONNECTIONS);
    return multi;
}

Engine *engine_new(const VfsHost *host)
{
    Engine *engine = vfs_allocate(host, sizeof *engine);
    if (!engine)
        return NULL;
    *engine = (Engine){.host = host,
                       .multi = multi_new(),
                       .process = getpid(),
                       .lock = host->create_lock(host),
                       .round_ended = host->create_condition(host)};
    if (engine->multi && engine->lock && engine->round_ended)
        return engine;
    engine_free(engine);
    return NULL;
}

void engine_free(Engine *engine)
{
    if (!engine)
        return;
    if (engine->process == getpid()) {
        curl_multi_cleanup(engine->multi);
        (void)curl_share_cleanup(engine->pool);
    }
    engine->host->destroy_condition(engine->host, engine->round_ended);
    engine->host->destroy_lock(engine->host, engine->lock);
    engine->host->release(engine->host, engine);
}

/* A forked child shares its parent's sockets, and even closing them politely would disturb it. */
static void leave_parents_connections(Engine *engine)
{
    engine->process = getpid();
    engine->multi = multi_new();
    engine->pool = NULL;
    for (Exchange *each = engine->active; each; each = each->next) {
        each->easy = NULL;
        each->header_list = NULL;
        each->stage = STAGE_WAITING;
    }
}

static void end_try(Engine *engine, Exchange *exchange)
{
    if (!exchange->easy)
        return;
    (void)curl_multi_remove_handle(engine->multi, exchange->easy);
    curl_easy_cleanup(exchange->easy);
    if (exchange->pool != engine->pool)
        (void)curl_share_cleanup(exchange->pool); /* which does nothing while others use it */
    curl_slist_free_all(exchange->header_list);
    exchange->easy = NULL;
    exchange->header_list = NULL;
}

/* What kills one connection, such as a change of Wi-Fi, usually kills all that are kept, and
 * libcurl would go on using those that have only gone silent. So later tries start a new pool. */
static void conclude_try(Engine *engine, Exchange *exchange, CURLcode result)
{
    bool has_broken = exchange->is_connected && result != CURLE_OK && result != CURLE_WRITE_ERROR;
    if (has_broken && exchange->pool == engine->pool)
        engine->pool = NULL;
    exchange_conclude(exchange, result);
    end_try(engine, exchange);
}

static CURLSH *pool_new(void)
{
    CURLSH *pool = curl_share_init();
    if (pool && curl_share_setopt(pool, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT) == CURLSHE_OK)
        return pool;
    (void)curl_share_cleanup(pool);
    return NULL;
}

static void start_try(Engine *engine, Exchange *exchange, uint64_t now_us)
{
    if (!engine->pool)
        engine->pool = pool_new();
    exchange->pool = engine->pool;
    exchange->easy = curl_easy_init();
    exchange->stage = STAGE_RUNNING;
    exchange->started_us = exchange->moved_us = now_us;
    if (!exchange_prepare(exchange) || !exchange->pool ||
        curl_multi_add_handle(engine->multi, exchange->easy) != CURLM_OK)
        conclude_try(engine, exchange, CURLE_OUT_OF_MEMORY);
}

/* Starts and stops what is due, and returns how long the round may wait. */
static int tend(Engine *engine, uint64_t now_us, int wait_ms)
{
    size_t running = 0;
    for (const Exchange *each = engine->active; each; each = each->next)
        running += each->stage == STAGE_RUNNING;
    for (Exchange *each = engine->active; each; each = each->next) {
        if (each->is_dropped) {
            end_try(engine, each);
            exchange_fail(each, VFS_ERROR_CANCELLED, "cancelled");
            each->stage = STAGE_OVER;
        } else if (each->stage == STAGE_WAITING && each->due_us <= now_us &&
                   (!each->is_ahead || running < MOST_RUNNING_AHEAD)) {
            start_try(engine, each, now_us);
            running++;
        }
        if (each->stage == STAGE_OVER)
            wait_ms = 0;
    }
    return wait_ms;
}

/* Over HTTP/2, a request that waits its turn on a busy connection has not stalled. Requests that
 * start long after it went quiet are no excuse, or one that the server has lost would wait for as
 * long as the connection has other work. */
static bool may_wait_behind(const Exchange *waiting, const Exchange *moving)
{
    uint64_t patience_us = waiting->settings->stall_timeout_ms * 1000;
    return waiting->is_connected && waiting->client_port == moving->client_port &&
           moving->started_us <= waiting->moved_us + patience_us;
}

static void credit_progress(Engine *engine)
{
    uint64_t now_us = steady_us(engine->host);
    for (Exchange *moving = engine->active; moving; moving = moving->next) {
        if (!moving->has_moved)
            continue;
        moving->has_moved = false;
        moving->moved_us = now_us;
        for (Exchange *each = engine->active; each; each = each->next)
            if (may_wait_behind(each, moving))
                each->quiet_us = 0;
    }
}

static void transfer(Engine *engine, int wait_ms)
{
    int count = 0;
    uint64_t start_us = steady_us(engine->host);
    if (wait_ms > 0)
        (void)curl_multi_poll(engine->multi, NULL, 0, wait_ms, NULL);
    /* Only time in which a thread was listening counts as a stall. */
    uint64_t waited_us = steady_us(engine->host) - start_us;
    for (Exchange *each = engine->active; each; each = each->next)
        each->quiet_us += each->is_connected ? waited_us : 0;

    bool has_failed = curl_multi_perform(engine->multi, &count) != CURLM_OK;
    credit_progress(engine);
    for (CURLMsg *news; (news = curl_multi_info_read(engine->multi, &count)) != NULL;) {
        char *exchange = NULL;
        (void)curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &exchange);
        conclude_try(engine, (void *)exchange, news->data.result);
    }
    for (Exchange *each = engine->active; each; each = each->next)
        if (each->stage == STAGE_RUNNING &&
            (has_failed || each->quiet_us / 1000 >= each->settings->stall_timeout_ms))
            conclude_try(engine, each, has_failed ? CURLE_OUT_OF_MEMORY : CURLE_OPERATION_TIMEDOUT);
}

static void admit(Engine *engine)
{
    Exchange **end = &engine->active;
    while (*end)
        end = &(*end)->next;
    for (Exchange *each; (each = engine->submitted) != NULL;) {
        engine->submitted = each->next;
        each->next = *end;
        *end = each;
    }
}

static void retire(Engine *engine)
{
    for (Exchange **link = &engine->active, *each; (each = *link) != NULL;) {
        if (each->stage != STAGE_OVER) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        engine->unfinished_count--;
        each->is_done = true; /* its owner may free it from here on */
    }
}

/* Needs the lock, which it gives up meanwhile. */
static void take_turn(Engine *engine, int wait_ms)
{
    if (engine->is_driven) {
        engine->host->wait(engine->round_ended, engine->lock, (uint32_t)wait_ms);
        return;
    }
    engine->is_driven = true;
    if (engine->process != getpid())
        leave_parents_connections(engine);
    admit(engine);
    engine->host->unlock(engine->lock);
    transfer(engine, tend(engine, steady_us(engine->host), wait_ms));
    engine->host->lock(engine->lock);
    retire(engine);
    engine->is_driven = false;
    engine->driven_us = steady_us(engine->host);
    engine->host->wake_all(engine->round_ended);
}

/* Needs the lock. */
static void interrupt_driver(Engine *engine)
{
    if (engine->is_driven)
        (void)curl_multi_wakeup(engine->multi);
}

void engine_submit(Engine *engine, Exchange *exchange)
{
    engine->host->lock(engine->lock);
    exchange->next = engine->submitted;
    engine->submitted = exchange;
    engine->unfinished_count++;
    interrupt_driver(engine);
    engine->host->unlock(engine->lock);
}

static bool has_arrived(const Exchange *exchange, const atomic_size_t *progress, size_t goal)
{
    return (progress && *progress >= goal) || exchange->is_done;
}

VfsStatus engine_await(Engine *engine, Exchange *exchange, const atomic_size_t *progress,
                       size_t goal)
{
    if (has_arrived(exchange, progress, goal))
        return VFS_OK;
    engine->host->lock(engine->lock);
    if (atomic_exchange(&exchange->is_ahead, false))
        interrupt_driver(engine);
    while (!has_arrived(exchange, progress, goal) && !engine->host->is_cancelled())
        take_turn(engine, ROUND_MS);
    engine->host->unlock(engine->lock);
    return has_arrived(exchange, progress, goal) ? VFS_OK : VFS_ERROR_CANCELLED;
}

void engine_drop(Engine *engine, Exchange *exchange)
{
    if (exchange->is_done)
        return;
    engine->host->lock(engine->lock);
    exchange->is_dropped = true;
    interrupt_driver(engine);
    while (!exchange->is_done)
        take_turn(engine, ROUND_MS);
    engine->host->unlock(engine->lock);
}

void engine_nudge(Engine *engine)
{
    if (engine->unfinished_count == 0)
        return;
    engine->host->lock(engine->lock);
    if (!engine->is_driven &&
        (engine->submitted || steady_us(engine->host) - engine->driven_us >= NUDGE_INTERVAL_US))
        take_turn(engine, 0);
    engine->host->unlock(engine->lock);
}

VfsStatus engine_sleep(Engine *engine, uint64_t ms)
{
    uint64_t end_us = steady_us(engine->host) + ms * 1000;
    engine->host->lock(engine->lock);
    while (steady_us(engine->host) < end_us && !engine->host->is_cancelled())
        take_turn(engine, ms < ROUND_MS ? (int)ms : ROUND_MS);
    engine->host->unlock(engine->lock);
    return engine->host->is_cancelled() ? VFS_ERROR_CANCELLED : VFS_OK;
}

VfsStatus engine_run(Exchange *exchange)
{
    Engine *engine = exchange->settings->engine;
    VfsStatus status = exchange->settings->host->is_cancelled()
                           ? VFS_ERROR_CANCELLED
                           : settings_check_secrecy(exchange->settings, exchange->url);
    if (status != VFS_OK)
        return status;
    engine_submit(engine, exchange);
    if (engine_await(engine, exchange, NULL, 0) != VFS_OK)
        engine_drop(engine, exchange);
    return exchange_report(exchange);
}
