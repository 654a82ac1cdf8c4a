/* What follows a try: the end, a redirect or another try. Redirects are followed here and not by
 * libcurl, so that each hop is checked and gets only the credentials that are meant for it. */
#include "http.h"

#include <inttypes.h>

#define MOST_REDIRECTS 8
#define FAIR_PROGRESS_BYTES ((uint64_t)64 << 10)
#define IN_DOUBT ", so the change may or may not have been made"

typedef enum Verdict {
    VERDICT_FINAL,    /* a success, or a failure that would only happen again */
    VERDICT_MAY_PASS, /* a failure that is worth another try */
    VERDICT_GO_ON     /* a step on the way */
} Verdict;

static bool is_method(const Exchange *exchange, const char *method)
{
    return strcmp(exchange->method, method) == 0;
}

static bool only_reads(const Exchange *exchange)
{
    return is_method(exchange, "GET") || is_method(exchange, "PROPFIND");
}

/* ---- Judging a try ---- */

static Verdict judge_unreached(Exchange *exchange, CURLcode result, const char *why)
{
    bool is_late = result == CURLE_OPERATION_TIMEDOUT;
    const char *cause = "";
    if (result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_RESOLVE_PROXY)
        cause = " (there is no network, or its name is wrong)";
    else if (result == CURLE_COULDNT_CONNECT || is_late)
        cause = " (there is no network, or it is down)";
    exchange_fail(exchange, is_late ? VFS_ERROR_TIMEOUT : VFS_ERROR_IO,
                  "cannot reach the server%s: %s", cause, why);
    return VERDICT_MAY_PASS;
}

static Verdict judge_unread_certificates(Exchange *exchange, const char *why)
{
    const Settings *settings = exchange->settings;
    if (settings->ca_file)
        exchange_fail(exchange, VFS_ERROR_CONFIG, "%s.ca_file: %s", settings->name, why);
    else
        exchange_fail(exchange, VFS_ERROR_CONFIG,
                      "the system's trusted certificates are missing or unreadable; install them, "
                      "or name others in %s.ca_file: %s",
                      settings->name, why);
    return VERDICT_FINAL;
}

static Verdict judge_broken(Exchange *exchange, CURLcode result)
{
    const char *why = exchange->curl_error[0] ? exchange->curl_error : curl_easy_strerror(result);
    exchange->reply = (Reply){0};
    if (result == CURLE_OUT_OF_MEMORY) {
        exchange_fail(exchange, VFS_ERROR_NO_MEMORY, "out of memory");
        return VERDICT_FINAL;
    }
    if (result == CURLE_PEER_FAILED_VERIFICATION) {
        exchange_fail(exchange, VFS_ERROR_DENIED, "the server's certificate is not trusted: %s",
                      why);
        return VERDICT_FINAL;
    }
    if (result == CURLE_SSL_CACERT_BADFILE)
        return judge_unread_certificates(exchange, why);
    if (!exchange->is_connected)
        return judge_unreached(exchange, result, why);

    VfsStatus status = VFS_ERROR_IO;
    if (result == CURLE_OPERATION_TIMEDOUT) {
        status = VFS_ERROR_TIMEOUT;
        why = "it stalled for longer than stall_timeout_ms; the network may be down";
    }
    exchange_fail(exchange, status, "the connection failed%s: %s",
                  only_reads(exchange) ? "" : IN_DOUBT, why);
    return exchange->is_unrepeatable ? VERDICT_FINAL : VERDICT_MAY_PASS;
}

/* Only 307 and 308 promise that a change means the same at the new place. */
static bool is_redirect(const Exchange *exchange)
{
    long code = exchange->reply.code;
    return code == 307 || code == 308 || (only_reads(exchange) && code >= 301 && code <= 303);
}

static VfsStatus check_redirect(Exchange *exchange, const CURLU *from, const CURLU *to)
{
    if (!to)
        return exchange_fail(exchange, VFS_ERROR_IO,
                             "the server redirects to no http or https URL");
    if (is_method(exchange, "GET") && url_is_folder_of(to, from))
        return exchange_fail(exchange, VFS_ERROR_IS_FOLDER, "is a folder");
    if (url_is_secure(from) && !url_is_secure(to))
        return exchange_fail(exchange, VFS_ERROR_DENIED, "the server redirects from https to http");
    if (exchange->redirects == MOST_REDIRECTS)
        return exchange_fail(exchange, VFS_ERROR_LIMIT, "the server redirects more than %d times",
                             MOST_REDIRECTS);
    return VFS_OK;
}

static Verdict follow(Exchange *exchange)
{
    char *address = NULL; /* differs from the exchange's URL for a bucket */
    (void)curl_easy_getinfo(exchange->easy, CURLINFO_EFFECTIVE_URL, &address);
    CURLU *from = address ? url_follow(exchange->url, address) : NULL;
    const char *location = reply_header(exchange->easy, "Location");
    CURLU *to = from && location ? url_follow(from, location) : NULL;
    VfsStatus status = check_redirect(exchange, from, to);
    curl_url_cleanup(from);
    if (status != VFS_OK) {
        curl_url_cleanup(to);
        return VERDICT_FINAL;
    }
    curl_url_cleanup(exchange->reached);
    exchange->reached = to;
    exchange->redirects++;
    return VERDICT_GO_ON;
}

/* The region that a bucket says it is in, if the request was refused for naming another. */
static const char *find_other_region(const Exchange *exchange)
{
    long code = exchange->reply.code;
    if (!url_is_bucket(exchange_url(exchange)) || (code != 301 && code != 400))
        return NULL;
    const char *region = reply_header(exchange->easy, "x-amz-bucket-region");
    if (!region || !account_is_region(region))
        return NULL;
    const Account *account = exchange->settings->account;
    return strcmp(region, account->region) != 0 ? region : NULL;
}

static Verdict judge_refused(Exchange *exchange)
{
    long code = exchange->reply.code;
    const Meaning *meaning = reply_meaning(code, exchange->refusal);
    exchange->reply.is_explained = meaning->store_code != NULL;
    bool is_in_doubt = meaning->repeat == REPEAT_IF_HARMLESS && exchange->is_unrepeatable;
    const char *note = is_in_doubt ? IN_DOUBT : "";
    if (code == 403 && url_is_bucket(exchange->url) &&
        !settings_keys(exchange->settings, exchange->url).id)
        note = ", and no credentials were found in AWS_ACCESS_KEY_ID or ~/.aws";
    if (code == 404 && !exchange->reply.is_explained)
        exchange_fail(exchange, VFS_ERROR_NOT_FOUND, "not found");
    else
        exchange_fail(exchange, meaning->status, "the server answers %s with %ld (%s)%s",
                      exchange->method, code, meaning->words, note);
    if (meaning->repeat == REPEAT_NEVER || is_in_doubt || (code == 500 && exchange->fails_at_500))
        return VERDICT_FINAL;
    return VERDICT_MAY_PASS;
}

/* Some servers cap the length of a range. */
static Verdict judge_short(Exchange *exchange)
{
    if (exchange->range_start - exchange->tried_start >= LEAST_PROGRESS_BYTES)
        return VERDICT_GO_ON;
    exchange_fail(exchange, VFS_ERROR_IO, "the server sent less than was asked for");
    return VERDICT_MAY_PASS;
}

/* To a change, 202 only promises to try, and 207 lists the parts that failed (RFC 4918, 9.6.1). */
static bool has_succeeded(const Exchange *exchange)
{
    long code = exchange->reply.code;
    return code / 100 == 2 && (only_reads(exchange) || (code != 202 && code != 207));
}

static Verdict judge(Exchange *exchange, CURLcode result)
{
    if (exchange->status != VFS_OK)
        return VERDICT_FINAL;
    if (result != CURLE_OK && !exchange->has_enough)
        return judge_broken(exchange, result);
    const char *region = find_other_region(exchange);
    if (region) {
        exchange->reply.is_explained = true;
        exchange_fail(exchange, VFS_ERROR_CONFIG,
                      "the bucket is in another region; set AWS_REGION, or %s.s3_region = %s",
                      exchange->settings->name, region);
        return VERDICT_FINAL;
    }
    if (is_redirect(exchange))
        return follow(exchange);
    if (!has_succeeded(exchange))
        return judge_refused(exchange);
    const Receiver *receiver = exchange->receiver;
    if (receiver && receiver->wants_more && receiver->wants_more(exchange))
        return judge_short(exchange);
    return VERDICT_FINAL;
}

/* ---- Trying again ---- */

/* Where a redirect led may be what has failed, so each new try follows them anew. */
static void start_over(Exchange *exchange, uint64_t delay_ms)
{
    curl_url_cleanup(exchange->reached);
    exchange->reached = NULL;
    exchange->redirects = 0;
    exchange->due_us = steady_us(exchange->settings->host) + 1000 * delay_ms;
    exchange->stage = STAGE_WAITING;
}

/* Up to a half more, so that players who were cut off together do not return together. */
static uint64_t choose_delay_ms(const Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    uint64_t delay_ms = settings->retry_delay_ms << exchange->failures;
    delay_ms += steady_us(settings->host) % (delay_ms / 2 + 1);
    if (delay_ms > settings->stall_timeout_ms)
        delay_ms = settings->stall_timeout_ms;
    uint64_t asked_ms = exchange->reply.retry_after_ms;
    return delay_ms > asked_ms ? delay_ms : asked_ms;
}

/* The failure is already recorded, and stands unless there is another try. */
static void retry(Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    char *end = exchange->message + strlen(exchange->message);
    size_t room = sizeof exchange->message - (size_t)(end - exchange->message);
    uint64_t asked_ms = exchange->reply.retry_after_ms;
    if (asked_ms > settings->stall_timeout_ms) {
        (void)snprintf(end, room, ", and asks to wait %" PRIu64 " s", asked_ms / 1000);
    } else if (exchange->failures < settings->retries) {
        start_over(exchange, choose_delay_ms(exchange));
        exchange->failures++;
    } else if (exchange->failures > 0) {
        (void)snprintf(end, room, ", after %u tries", exchange->failures + 1);
    }
}

/* A link expires and a mirror goes down, but the URL that led there may lead somewhere new. */
static void leave_shortcut(Exchange *exchange, Verdict verdict)
{
    uint64_t asked_ms = exchange->reply.retry_after_ms;
    bool is_too_long = asked_ms > exchange->settings->stall_timeout_ms;
    exchange->has_left_shortcut = true;
    exchange->may_resume_shortcut = verdict == VERDICT_MAY_PASS && !is_too_long;
    start_over(exchange, is_too_long ? 0 : asked_ms);
}

void outcome_decide(Exchange *exchange, CURLcode result)
{
    Verdict verdict = judge(exchange, result);
    exchange->stage = verdict == VERDICT_GO_ON ? STAGE_WAITING : STAGE_OVER;
    if (exchange->range_start - exchange->tried_start >= FAIR_PROGRESS_BYTES)
        exchange->failures = 0;
    if (exchange->status == VFS_OK || exchange->status == VFS_ERROR_NO_MEMORY)
        return;
    if (exchange->shortcut && !exchange->has_left_shortcut) {
        leave_shortcut(exchange, verdict);
    } else if (exchange->may_resume_shortcut) {
        /* The first mirror may be the only one whose ETag is the one that is known. */
        exchange->has_left_shortcut = false;
        retry(exchange);
    } else if (verdict == VERDICT_MAY_PASS) {
        retry(exchange);
    }
}
