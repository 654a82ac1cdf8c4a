/* HTTP for the device "net": its settings, URLs, and requests that retry and follow redirects. */
#ifndef VFS_NET_HTTP_H
#define VFS_NET_HTTP_H

#include "os.h"
#include "vfs_temporary.h"
#include "vfs_url.h"
#include "xml.h"

#include <stdatomic.h>

#define ETAG_BYTES 256
#define MESSAGE_BYTES 384
#define LEAST_PROGRESS_BYTES 1024 /* in each stall_timeout_ms, or a drip would never end */
#define UNKNOWN_SIZE UINT64_MAX

static inline uint64_t steady_us(const VfsHost *host)
{
    return host->now_ns() / 1000;
}

typedef struct Engine Engine;
typedef struct Exchange Exchange;
typedef struct Account Account;

/* ---- settings.c: a layer's options, checked ---- */

typedef struct Settings {
    const VfsHost *host;
    const char *name; /* of the instance */
    Engine *engine;
    CURLU *base; /* the folder that paths start in, or NULL if they are whole URLs */
    CURLU *home; /* the one server that the credentials are for, or NULL if there are none */
    const char *user;
    char *password;
    char *token;
    const char *ca_file;
    uint64_t connect_timeout_ms;
    uint64_t stall_timeout_ms;
    uint64_t retries;
    uint64_t retry_delay_ms;
    uint64_t buffer_bytes;
    uint64_t download_limit_bytes;
    const char *s3_endpoint;
    const char *s3_region;
    uint64_t s3_part_bytes;
    _Atomic(Account *) account; /* NULL until an s3:// URL is used */
    bool is_best_effort;
    bool is_403_missing;
    bool allows_plain_credentials;
} Settings;

/* What signs a request to a bucket. With no `id`, it goes unsigned. */
typedef struct Keys {
    const char *id;
    const char *secret;
    const char *session_token; /* or NULL */
} Keys;

VfsStatus settings_read(VfsLayer *layer, Engine *engine, Settings *out);
void settings_free(Settings *settings); /* also after a failure */
/* Fails if a request to `url` would carry credentials unencrypted off this machine. */
VfsStatus settings_check_secrecy(const Settings *settings, const CURLU *url);
Keys settings_keys(const Settings *settings, const CURLU *bucket_url);
bool settings_is_one_line(const char *secret, size_t size);

/* ---- account.c: the object store that s3:// URLs are on ---- */

struct Account {
    CURLU *endpoint; /* or NULL for Amazon's */
    char region[64];
    char *key_id;
    char *secret;
    char *session_token;
};

/* Sets `settings->account`, once. Any thread. */
VfsStatus account_load(Settings *settings);
void account_free(const VfsHost *host, Account *account);
bool account_is_region(const char *text);
/* The http or https URL that an s3:// one stands for. For curl_free; NULL when out of memory. */
char *account_address(const Account *account, const CURLU *url);

/* ---- url.c. Free every result with curl_url_cleanup, also after a failure. ---- */

/* An s3://BUCKET/KEY stays that until a request is sent. */
VfsStatus url_parse(const VfsHost *host, const char *text, CURLU **out);
/* `path`, which is plain text, under `folder`. The query is kept. */
VfsStatus url_join(const CURLU *folder, const char *path, CURLU **out);
VfsStatus url_of_path(const Settings *settings, const char *path, CURLU **out);
VfsStatus url_as_folder(const CURLU *url, CURLU **out); /* ends in a slash */
/* VFS_ERROR_NOT_FOUND at the top of the server. */
VfsStatus url_parent(const CURLU *url, CURLU **out);
VfsStatus url_root(const CURLU *url, CURLU **out);
VfsStatus url_with_query(const CURLU *url, CURLU **out, const char *format, ...) VFS_PRINTF(3, 4);
/* Where a Location header leads, or NULL if that is no HTTP URL. */
CURLU *url_follow(const CURLU *from, const char *location);
/* With no credentials, and if asked with no query. For curl_free; NULL when out of memory. */
char *url_text(const CURLU *url, bool with_query);
bool url_is_same(const CURLU *left, const CURLU *right);
bool url_same_server(const CURLU *left, const CURLU *right);
bool url_is_secure(const CURLU *url);
bool url_is_bucket(const CURLU *url);
bool url_is_root(const CURLU *url);
bool url_is_loopback(const CURLU *url);
bool url_ends_in_slash(const CURLU *url);
bool url_is_folder_of(const CURLU *folder, const CURLU *url); /* the same, plus a slash */
/* Lists a name from a server, unless it is no single name. Escape one that will be joined to a
 * whole URL. */
VfsStatus url_list_name(const VfsHost *host, VfsListBuilder *out, const char *name, size_t bytes,
                        VfsKind kind, bool escapes);

/* ---- spool.c: bytes in memory or, once they are many, in a temporary file ---- */

typedef struct Spool {
    const VfsHost *host; /* the rest starts as zeroes */
    uint64_t size;
    uint8_t *bytes;
    size_t capacity;
    VfsTemporary file;
    int64_t process; /* that made the file */
} Spool;

/* Both give an errno value, or 0. Any threads may read at once, within `size`. */
int spool_write(Spool *spool, uint64_t offset, const void *bytes, size_t size);
int spool_read(const Spool *spool, uint64_t offset, void *buffer, size_t size);
void spool_clear(Spool *spool);
VfsStatus spool_report(const Spool *spool, int error); /* VFS_OK for 0 */
XmlDocument spool_as_document(Spool *spool);

/* ---- reply.c ---- */

/* What tells one content of a file from another. */
typedef struct Version {
    uint64_t size;         /* or UNKNOWN_SIZE */
    int64_t modified_s;    /* or 0 */
    char etag[ETAG_BYTES]; /* or "" */
} Version;

typedef enum Trust {
    TRUST_NONE,  /* other bytes could have the same version */
    TRUST_LATER, /* it is a time in seconds, and that second may not be over */
    TRUST_FULL
} Trust;

typedef struct Reply {
    long code; /* 0 until there is one */
    Version version;
    Trust trust;
    uint64_t offset; /* of the body in the file */
    uint64_t body_bytes;
    uint64_t retry_after_ms;
    bool is_page;       /* HTML, as a server gives for a folder */
    bool is_explained;  /* an object store has named the cause of its refusal */
    const char *defect; /* why the body cannot be used, or NULL */
} Reply;

/* A reply's head, as libcurl has taken it apart. */
typedef struct ReplyHead {
    long code;
    long protocol;     /* a CURL_HTTP_VERSION, or 0 */
    curl_off_t length; /* or negative */
    curl_off_t retry_s;
    const char *(*header)(void *context, const char *name); /* the first, or NULL */
    void *context;
} ReplyHead;

typedef enum Repeat {
    REPEAT_NEVER,
    REPEAT_IF_HARMLESS, /* the failure may pass, but the server may have acted */
    REPEAT_ALWAYS       /* it was only put off */
} Repeat;

/* Of a reply that is no success. */
typedef struct Meaning {
    long code;
    VfsStatus status;
    Repeat repeat;
    const char *words;
    const char *store_code; /* by which an object store names the cause in the body, or NULL */
} Meaning;

void reply_interpret(const ReplyHead *head, Reply *out);
void reply_read(CURL *easy, Reply *out);
const char *reply_header(CURL *easy, const char *name);
const Meaning *reply_meaning(long code, const char *body);
const char *version_tag(const Version *version); /* the ETag, with no mark of being weak */
bool version_has_strong_etag(const Version *version);
bool version_agrees(const Version *known, const Version *seen);

/* ---- exchange.c: one request, through all its redirects and retries ---- */

/* These run on whichever thread drives the engine, and fail with exchange_fail. */
typedef struct Receiver {
    /* A 2xx reply's headers have come. Each try may call it. */
    VfsStatus (*begin)(Exchange *exchange);
    /* `exchange->position` says where in the file these bytes are. */
    VfsStatus (*take)(Exchange *exchange, const uint8_t *bytes, size_t size);
    /* Optional: whether a reply that ended well gave too little. It is then asked for again. */
    bool (*wants_more)(const Exchange *exchange);
} Receiver;

typedef enum Stage {
    STAGE_WAITING,
    STAGE_RUNNING,
    STAGE_OVER
} Stage;

struct Exchange {
    /* Set by the caller, over zeroes. */
    const Settings *settings;
    const char *method;
    const CURLU *url;
    CURLU *shortcut; /* optional: where `url` led before; freed by exchange_clear */
    const char *headers[3];
    const Spool *body;
    VfsExtent body_part;      /* with a size of 0, all of it is sent */
    const Receiver *receiver; /* with none, the reply's body is dropped */
    void *context;
    uint64_t range_start; /* a receiver moves it on, so that a retry resumes */
    uint64_t range_end;   /* 0 for no range */
    bool is_unrepeatable; /* not sent again if the server may have acted on it */
    bool fails_at_500;    /* with no retry */
    bool may_drip;        /* the server sends a byte now and then while it works */
    atomic_bool is_ahead; /* nobody waits for it yet, so it queues for a connection */

    /* For the receiver. */
    uint64_t position;
    bool has_enough; /* set it to end the exchange well, without the rest of the body */

    /* The outcome. A reply that is not 2xx is a failure. */
    atomic_bool is_done;
    VfsStatus status;
    Reply reply;
    CURLU *reached; /* after a redirect; freed by exchange_clear */
    char message[MESSAGE_BYTES];

    /* The engine's. */
    Exchange *next;
    atomic_bool is_dropped;
    Stage stage;
    CURL *easy;
    CURLSH *pool; /* of connections, that this try uses */
    struct curl_slist *header_list;
    uint64_t due_us;
    uint64_t started_us;
    uint64_t moved_us; /* when it began or last made progress itself */
    uint64_t quiet_us;
    uint64_t dripped_bytes; /* during `quiet_us` */
    uint64_t sent_bytes;
    uint64_t dropped_bytes;
    uint64_t tried_start;
    unsigned failures;
    unsigned redirects;
    int client_port; /* tells its connection from others */
    bool is_connected;
    bool has_moved; /* in this round */
    bool has_left_shortcut;
    bool may_resume_shortcut;
    char refusal[512]; /* the start of the body of a reply that is no success */
    char curl_error[CURL_ERROR_SIZE];
};

VfsStatus exchange_fail(Exchange *exchange, VfsStatus status, const char *format, ...)
    VFS_PRINTF(3, 4);
/* For a receiver: appends to a spool. */
VfsStatus exchange_spool(Exchange *exchange, Spool *spool, const uint8_t *bytes, size_t size);
/* Makes the outcome this thread's. */
VfsStatus exchange_report(const Exchange *exchange);
void exchange_clear(Exchange *exchange);
const CURLU *exchange_url(const Exchange *exchange); /* of this try */

/* For the engine: sets `easy` up for the next try; and sets `stage` by how that went. */
bool exchange_prepare(Exchange *exchange);
void exchange_conclude(Exchange *exchange, CURLcode result);

/* ---- outcome.c ---- */

void outcome_decide(Exchange *exchange, CURLcode result);

/* ---- engine.c: runs the exchanges of one plugin, on the threads that wait for them ---- */

Engine *engine_new(const VfsHost *host);
void engine_free(Engine *engine);
/* The exchange must not move until it is done. */
void engine_submit(Engine *engine, Exchange *exchange);
/* Until it is done, or `*progress` has reached `goal`; or else VFS_ERROR_CANCELLED. */
VfsStatus engine_await(Engine *engine, Exchange *exchange, const atomic_size_t *progress,
                       size_t goal);
/* Ends it now, if it is not done. */
void engine_drop(Engine *engine, Exchange *exchange);
/* Does what can be done without waiting. */
void engine_nudge(Engine *engine);
VfsStatus engine_sleep(Engine *engine, uint64_t ms);
/* Submits, waits and reports. */
VfsStatus engine_run(Exchange *exchange);

#endif
