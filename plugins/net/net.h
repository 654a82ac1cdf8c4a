/* The device "net": files on a web server. */
#ifndef VFS_NET_H
#define VFS_NET_H

#include "http.h"

/* Ranges start at multiples of this, and the disk cache keeps a file for each. */
#define BLOCK_BYTES ((size_t)64 << 10)
#define MOST_SPAN_BYTES ((size_t)8 << 20)
#define TRACK_COUNT 8

typedef struct Remote Remote;

/* The plugin's state. All its layers share connections and memory. */
typedef struct Shared {
    Engine *engine;
    atomic_bool is_committing; /* a conditional write that the server does not guard */

    VfsLock *lock; /* guards the rest, `tracks`, `shortcut` and `statted`; not held across I/O */
    struct Span *spans;
    uint64_t held_bytes;
    uint64_t allocated_bytes; /* ever: the clock by which spans age */
} Shared;

typedef struct Cache {
    const char *folder; /* NULL if there is no cache */
    VfsLayer *disk;
    uint64_t limit_bytes;
    _Atomic int64_t room_bytes; /* to write before the folder is measured again */
    atomic_bool is_trimming;
    atomic_bool has_complained;
} Cache;

/* What a layer has found out about its server. */
typedef enum Finding {
    FINDING_NONE,
    FINDING_YES,
    FINDING_NO
} Finding;

/* The layer's state. */
typedef struct Net {
    Settings settings;
    const VfsHost *host;
    Shared *shared;
    Cache cache;
    Remote *statted; /* a mount opens what it has just asked about */
    _Atomic Finding has_webdav;
    _Atomic Finding heeds_conditions;
    _Atomic Finding lists_every_name;
} Net;

/* A layer whose paths are whole URLs has many servers, and what holds for one says nothing of the
 * next. */
static inline void remember(const Net *net, _Atomic Finding *finding, bool is_so)
{
    if (net->settings.base)
        *finding = is_so ? FINDING_YES : FINDING_NO;
}

static inline uint64_t whole_blocks(uint64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static inline size_t longest_span(const Net *net)
{
    uint64_t share = whole_blocks(net->settings.buffer_bytes / 8);
    return share < BLOCK_BYTES       ? BLOCK_BYTES
           : share < MOST_SPAN_BYTES ? (size_t)share
                                     : MOST_SPAN_BYTES;
}

/* Not proof against forgery. The result can be the seed for more. */
uint64_t net_hash(uint64_t seed, const void *bytes, size_t size);

/* ---- remote.c: one version of a file ---- */

/* A run of reads and hints that follow each other. */
typedef struct Track {
    uint64_t start;
    uint64_t end;
    uint64_t run_bytes;
    uint64_t fetched_end;
} Track;

struct Remote {
    Net *net;
    CURLU *url;
    CURLU *shortcut; /* where `url` last led, or NULL */
    uint64_t url_hash;
    uint64_t asked_us;
    Version version;
    Trust trust;
    uint64_t stamp; /* a hash of the version */
    char if_match[ETAG_BYTES + sizeof "If-Match: "];
    bool is_exact; /* opened with VFS_EXACT_RANGES, so only its size is compared */
    bool has_ranges;
    bool is_page;
    bool is_whole; /* `start` holds all of it */
    Spool start;
    Track tracks[TRACK_COUNT]; /* the latest first */

    /* Range requests are numbered from 1. A reply of this version vouches for all the bytes that
     * had come before its request was made. */
    _Atomic uint64_t request_count;
    _Atomic uint64_t vouching_number; /* the highest that has had such a reply */
    /* While the reader defers checks: */
    _Atomic uint64_t deferred_bytes;
    _Atomic uint64_t owed_number; /* must vouch for what was given, before the file is complete */
};

/* Ranges start at multiples of this. */
static inline size_t range_unit(const Remote *remote)
{
    return remote->is_exact ? 1 : BLOCK_BYTES;
}

/* How much of the content the first request brings. */
typedef enum Want {
    WANT_FACTS,
    WANT_START,
    WANT_START_OR_ALL, /* all, if the server has no ranges */
    WANT_EXACT,        /* the same, but the start is one byte */
    WANT_ALL
} Want;

/* Free `*out` whatever the result. */
VfsStatus remote_ask(Net *net, const CURLU *url, Want want, Remote **out);
/* Makes sure that every read will be of one version, which may be a later one than was asked. */
VfsStatus remote_settle(Remote *remote);
VfsStatus remote_read(Remote *remote, bool defers_checks, uint64_t offset, void *buffer,
                      size_t size, size_t *got);
void remote_free(Remote *remote);

/* ---- spans.c: the ranges that are in memory, or on their way. Offsets are within the file. ----
 */

/* Starts to fetch what is missing, as far as there is room, and returns how far that is. */
uint64_t spans_fetch(Remote *remote, uint64_t offset, uint64_t end);
/* With `defers_checks`, it may give bytes that no reply has vouched for, and raises `owed_number`.
 */
VfsStatus spans_read(Remote *remote, bool defers_checks, uint64_t offset, uint64_t useful_end,
                     void *buffer, size_t size, size_t *got);
/* Makes a request for no other purpose, unless that of this number or a later one has vouched. */
VfsStatus spans_vouch(Remote *remote, uint64_t number);
void spans_keep_start(Remote *remote);
void spans_forget(Remote *remote);

/* ---- ahead.c ---- */

/* Notes a read or a hint, and fetches it together with what is likely to follow. Returns how
 * far it is worth fetching if the bytes turn out to be missing, for lack of room. */
uint64_t ahead_notice(Remote *remote, uint64_t offset, uint64_t size);

/* ---- cache.c: blocks on disk. A failure there is only a miss. ---- */

VfsStatus cache_start(VfsLayer *layer, Cache *out);
bool cache_takes(const Remote *remote);
/* For block 0, whether it has that of any version. */
bool cache_has(const Remote *remote, uint64_t block);
bool cache_load(const Remote *remote, uint64_t block, uint8_t *out, size_t size);
void cache_store(const Remote *remote, uint64_t block, const uint8_t *bytes, size_t size);

/* ---- listing.c: PROPFIND ---- */

/* VFS_ERROR_UNSUPPORTED if the server has no WebDAV. */
VfsStatus dav_kind(Net *net, const CURLU *url, VfsKind *out);
/* Cheaper, but VFS_ERROR_NOT_FOUND may then also mean that it has none. */
VfsStatus dav_guess_kind(Net *net, const CURLU *url, VfsKind *out);
/* `out` may be NULL. Counts all that the reply holds besides the folder, even what is no name. */
VfsStatus dav_list(Net *net, const CURLU *url, VfsListBuilder *out, size_t *count);

/* ---- kind.c ---- */

/* Takes the outcome of remote_ask, and passes it on or gives VFS_ERROR_IS_FOLDER. */
VfsStatus kind_confirm(Net *net, const CURLU *url, VfsStatus status, const Remote *file);
/* For a change that would destroy a folder that it took for a file. */
VfsStatus kind_for_certain(Net *net, const CURLU *url, VfsKind *kind);
/* If it is a file, `*file` is set. Free that whatever the result. */
VfsStatus kind_look_up(Net *net, const CURLU *url, Want want, VfsKind *kind, Remote **file);

/* ---- change.c ---- */

#define CONTENT_TYPE_BYTES "Content-Type: application/octet-stream"

VfsStatus change_run(Exchange *exchange); /* and clears it */
Exchange change_plan_put(Net *net, const CURLU *url, const Spool *content, const char *condition);
/* Makes the folders above it too. `condition` is a header or NULL, and fails as VFS_ERROR_BUSY. */
VfsStatus change_put(Net *net, const CURLU *url, const Spool *content, const char *condition);
/* A new name in `folder`, for an empty file that shows how the server behaves. */
VfsStatus change_name_trial(Net *net, const CURLU *folder, const char *prefix, CURLU **out);
/* With no look at what it is. That it is missing is no failure. */
VfsStatus change_delete(Net *net, const CURLU *url);
VfsStatus change_make_folder(Net *net, const CURLU *url);
VfsStatus change_remove(Net *net, const CURLU *url);
VfsStatus change_rename(Net *net, const CURLU *from, const CURLU *to);

/* ---- bucket.c, bucket_list.c and bucket_put.c: the same for s3:// URLs ---- */

#define BUCKET_MOST_PUT_BYTES ((uint64_t)5000 * 1000 * 1000)

typedef struct BucketFolder {
    bool exists;
    bool has_entries;
} BucketFolder;

/* Runs and clears it. The reply, which goes to `result`, must be XML with this root. */
VfsStatus bucket_call(Exchange *exchange, const char *root, Spool *result);
/* `out` may be NULL. */
VfsStatus bucket_survey(Net *net, const CURLU *url, VfsListBuilder *out, BucketFolder *folder);
VfsStatus bucket_list(Net *net, const CURLU *url, VfsListBuilder *out);
VfsStatus bucket_put(Net *net, const CURLU *url, const Spool *content, const char *condition);
VfsStatus bucket_make_folder(Net *net, const CURLU *url);
VfsStatus bucket_remove(Net *net, const CURLU *url);
VfsStatus bucket_rename(Net *net, const CURLU *from, const CURLU *to);

/* ---- upload.c: a file that is being written ---- */

/* What was there at one moment. */
typedef struct Sighting {
    bool exists;
    bool is_by_content; /* the version could not be trusted, so `hash` is of the bytes */
    uint64_t hash;
} Sighting;

typedef struct Upload {
    CURLU *url;
    Spool content;
    Sighting old;
} Upload;

VfsStatus upload_begin(Net *net, Upload *upload, uint32_t mode);
VfsStatus upload_commit(Net *net, Upload *upload, uint32_t mode);

#endif
