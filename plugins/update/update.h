/* Publishing and updating. docs/formats/site.md specifies the files.
 *
 *   site      a folder of static files: a manifest, and paks whose bytes never change
 *   release   one publication, numbered from 1. A rollback is a new release of an old version.
 *   sums      the checksums of a pak's chunks. They are all the record that a download needs.
 *   folder    the player's. Its paks are "ours" if their sums lie in its subfolder ".update".
 *   part      a pak that is being downloaded, in that subfolder
 *   offer     bytes under a passing location, so that the library can mount or verify them */
#ifndef VFS_UPDATE_PLUGIN_H
#define VFS_UPDATE_PLUGIN_H

#define VFS_PLUGIN_SIDE
#include "vfs_lineage.h"
#include "vfs_supply.h"
#include "vfs_update.h"

#include <stdatomic.h>

#define MANIFEST_NAME "manifest.txt"
#define STATE_FOLDER ".update"
#define SUMS_ENDING ".sums"
#define PART_ENDING ".part"
#define MAX_MANIFEST_BYTES ((size_t)64 << 10)
#define MAX_PATCH_COUNT 30
#define MAX_SITE_FILES (2 * MAX_PATCH_COUNT + 1)
#define MAX_RELEASE 999999999
#define CHUNK_BYTES ((size_t)64 << 10)
#define MAX_PAK_BYTES ((uint64_t)1 << 40)

#define NAP_MS 50 /* between two looks at whether a waiting thread is cancelled */

/* Whether a failure says nothing of the file, as with a lack of descriptors. */
static inline bool is_passing(VfsStatus status)
{
    return vfs_is_trouble(status) || status == VFS_ERROR_LIMIT || status == VFS_ERROR_CANCELLED;
}

/* The plugin's context. */
typedef struct Shared {
    const VfsHost *host;
    VfsLock *lock; /* guards the rest */
    struct Offer *offers;
    uint64_t last_token;
    struct Session *sessions;
} Shared;

typedef struct FileName {
    char text[96];
} FileName;

/* ---- place.c: a folder in some stack, and small files in it ---- */

typedef struct Place {
    const VfsHost *host;
    VfsLayer *layer;
    const char *typed;
} Place;

/* Close it whatever the result. `typed` has to outlast it. */
VfsStatus place_open(const VfsHost *host, const char *devices, const char *typed, Place *out);
void place_close(Place *place);
/* These two write to VFS_MAX_PATH_BYTES: a name's location, and its path in the layer. */
VfsStatus place_location(const Place *place, const char *name, char *out);
VfsStatus place_path(const Place *place, const char *name, char *out);
VfsStatus place_open_file(const Place *place, const char *name, uint32_t mode, VfsHandle **out);
/* Release `*out` whatever the result. It has a NUL after its `*size` bytes. */
VfsStatus place_load(const Place *place, const char *name, size_t most_bytes, uint8_t **out,
                     size_t *size);
VfsStatus load_open_file(VfsHandle *file, size_t most_bytes, uint8_t **out, size_t *size);
VfsStatus place_save(const Place *place, const char *name, const void *bytes, size_t size);
/* A file that is not there is no failure. */
VfsStatus place_remove(const Place *place, const char *name);
VfsStatus place_rename(const Place *place, const char *from, const char *to);
/* A folder that is not there is empty. */
VfsStatus place_list(const Place *place, const char *name, VfsListing *out);

/* ---- manifest.c ---- */

typedef struct SiteFile {
    bool is_patch; /* which leads to the newest release */
    uint64_t release;
    VfsContentId version; /* that a full pak gives, or that a patch starts from */
    VfsContentId pak_id;
    uint64_t tag; /* makes its name one that no other bytes have had */
    uint64_t bytes;
    uint64_t sums_checksum;
} SiteFile;

typedef struct Manifest {
    uint64_t site_id;
    size_t count;
    SiteFile files[MAX_SITE_FILES]; /* the first is the newest full pak */
} Manifest;

/* `text` ends with a NUL. */
VfsStatus manifest_parse(const VfsHost *host, const char *text, Manifest *out);
/* `out` holds MAX_MANIFEST_BYTES. Returns the length. */
size_t manifest_format(const Manifest *manifest, char *out);
/* Names are made from numbers alone, so none that a site gives can lead out of a folder. */
FileName site_file_name(const SiteFile *file);
/* The release in the name of a pak or of its sums, or 0 if it is no such name. */
uint64_t release_in_name(const char *name);
FileName name_with(const char *before, const char *name, const char *after);

/* ---- manifest_device.c ---- */

extern const VfsFileDevice manifest_device;

typedef struct Wrapping {
    bool is_signed;
    bool is_encrypted;
} Wrapping;

/* Reads one through the filters that its content calls for, or else through `devices`. */
VfsStatus manifest_open(const VfsHost *host, const char *devices, const char *location,
                        bool checks_trust, Manifest *out, Wrapping *wrapping);

/* ---- sums.c ---- */

typedef struct Sums {
    uint8_t *bytes; /* as in the file */
    size_t size;
    uint64_t file_bytes;
    uint64_t checksum;
} Sums;

typedef VfsStatus ChunkFunction(void *context, uint64_t offset, const void *bytes, size_t size);

VfsStatus sums_make(VfsHandle *file, Sums *out);
VfsStatus sums_load(const Place *place, const char *name, Sums *out);
void sums_free(const VfsHost *host, Sums *sums);
size_t sums_chunk_count(const Sums *sums);
size_t sums_chunk_bytes(const Sums *sums, size_t chunk);
bool sums_match(const Sums *sums, size_t chunk, const void *bytes);
/* Gives each chunk that a file has right, and says whether the file is just as it should be. */
VfsStatus sums_check_file(const Sums *sums, VfsHandle *file, ChunkFunction *found, void *context,
                          bool *is_sound);

/* ---- offer.c ---- */

extern const VfsFileDevice offer_device;

typedef struct Offer {
    uint64_t size;
    /* Fills all of `buffer`. Any thread may call these; `expect` is optional. */
    VfsStatus (*read)(void *context, uint64_t offset, void *buffer, size_t size);
    void (*expect)(void *context, uint64_t offset, uint64_t size);
    void *context;

    struct Offer *next;
    Shared *shared;
    char location[sizeof(FileName) + 40];
} Offer;

/* Whatever is opened at its `location` must be released before it is withdrawn. */
void offer_begin(Shared *shared, const char *name, Offer *offer);
void offer_withdraw(Offer *offer); /* takes one that never began */
/* Passes on a result of opening its `location`. A message then names the file as its site does. */
VfsStatus offer_report(const Offer *offer, VfsStatus status);
VfsStatus offer_read(const Offer *offer, uint64_t offset, void *buffer, size_t size, size_t *got);

/* ---- folder.c: the player's paks ---- */

typedef struct LocalPak {
    const char *name;
    char *location;
    VfsLayer *layer; /* opened alone; NULL if it cannot be */
    bool is_ours;
    bool is_live; /* no other replaces it */
} LocalPak;

typedef struct Survey {
    VfsListing listing;
    LocalPak *paks;
    size_t count;
    VfsLayer *overlay; /* NULL if there are none, or they do not mount */
    VfsLayer **live;   /* lowest first, each with its bases */
    size_t live_count;
    bool is_broken;  /* one of ours cannot be opened, or lacks its base */
    bool has_misfit; /* those that open do not all mount together */
} Survey;

/* Free it whatever the result. */
VfsStatus survey_take(const Place *folder, Survey *out);
void survey_free(const VfsHost *host, Survey *survey);
/* Whether the paks give this version, with no patch on top of it. */
bool survey_ends_at(const Survey *survey, const VfsContentId *version);
/* The highest of ours that mounts, or NULL. */
const LocalPak *survey_top_of_ours(const Survey *survey);
LocalPak *survey_pak_of(const Survey *survey, const VfsLayer *live);
/* Either may be NULL. */
bool replaces_pak(const VfsLayer *newer, const VfsLayer *pak);
FileName state_name(const char *name, const char *ending);

/* ---- updater.c: one run ---- */

typedef struct Updater {
    Shared *shared;
    const VfsHost *host;
    VfsUpdateOptions options;
    bool is_live; /* a game reads while it runs */
    Place site;
    Place folder;
    VfsHandle *lock;
    Manifest manifest;
    Survey survey;
    VfsUpdateRoute route;
    _Atomic uint64_t downloaded_bytes;
} Updater;

/* End it whatever the result. */
VfsStatus updater_begin(Updater *updater);
void updater_end(Updater *updater);
void updater_notice(const Updater *updater, const char *format, ...) VFS_PRINTF(2, 3);
VfsStatus updater_report(const Updater *updater, uint64_t done_bytes, uint64_t total_bytes);
VfsStatus updater_look(Updater *updater);
/* Sets the route. NULL if the folder is up to date. */
const SiteFile *updater_choose(Updater *updater, bool distrusts_paks);
/* Whether the chain is long, or will be with this patch, which may be NULL. */
bool updater_should_fold(const Updater *updater, const SiteFile *patch);
VfsStatus update(VfsPlugin *plugin, const VfsUpdateOptions *options, VfsUpdateSummary *summary);

/* ---- accept.c: the site's word on what is newest ---- */

VfsStatus accept_site_manifest(Updater *updater);
/* The one that was accepted last. */
VfsStatus accept_kept_manifest(Updater *updater);

/* ---- download.c, chunks.c and fetch.c ---- */

typedef enum ChunkState {
    CHUNK_UNSEEN, /* an earlier run may have fetched it, or it was written since it was checked */
    CHUNK_MISSING,
    CHUNK_SOUND
} ChunkState;

/* Chunks that one thread is fetching, so that no other fetches them too. */
typedef struct Claim {
    struct Claim *next;
    size_t first;
    size_t end;
} Claim;

typedef struct Download {
    Updater *updater;
    const VfsHost *host;
    FileName name;
    const SiteFile *listed; /* NULL when a file of an earlier release is repaired */
    Sums sums;
    Offer offer;
    _Atomic uint8_t *states;
    VfsExtent *supplied; /* what the player's own paks have filled in, in order */
    size_t supplied_count;
    size_t supplied_capacity;
    bool is_seeded;

    VfsLock *part_lock; /* guards `part`, `claims` and each change of `states` */
    VfsHandle *part;    /* NULL after a failure, until it is next needed */
    Claim *claims;
    _Atomic(VfsHandle *) whole; /* takes its place once the file is in the folder */
    VfsLock *remote_lock;       /* guards the opening of `remote` */
    _Atomic(VfsHandle *) remote;
    VfsCondition *changed; /* of `claims` or `waiting_reads`; under `part_lock` */
    atomic_uint waiting_reads;
} Download;

/* Free `*out` whatever the result. */
VfsStatus download_open(Updater *updater, const char *name, const SiteFile *listed, Download **out);
void download_free(Download *download); /* takes NULL */
/* Each opens the file unless it is open. */
VfsStatus download_reach_part(Download *download);
VfsStatus download_reach_remote(Download *download);
/* Waits until no other thread has any of the chunks. Unclaim them only after a success. */
VfsStatus download_claim(Download *download, Claim *claim);
void download_unclaim(Download *download, const Claim *claim);
/* The functions of its offer. */
VfsStatus download_read(void *context, uint64_t offset, void *buffer, size_t size);
void download_expect(void *context, uint64_t offset, uint64_t size);
/* Looks at the part, if nothing is known of the chunk yet. */
VfsStatus download_has_chunk(Download *download, size_t chunk, bool *out);
/* Checks the chunk as the part has it now, and if that fails, fetches all of it. */
VfsStatus download_settle_chunk(Download *download, size_t chunk);
/* Leaves alone the chunks that are sound. */
VfsStatus download_write(Download *download, uint64_t offset, const uint8_t *bytes, size_t size);
VfsStatus download_read_remote(Download *download, uint64_t offset, void *buffer, size_t size);
void download_expect_remote(Download *download, VfsExtent range);
/* Takes bytes that the player had already, in rising order. A ChunkFunction. */
VfsStatus download_supply(void *context, uint64_t offset, const void *bytes, size_t size);
/* Fetches all that is still missing, or in a dry run only counts it. */
VfsStatus fetch_rest(Download *download);

/* ---- seed.c: fills a download with what the player has ---- */

VfsStatus seed_download(Download *download);

/* ---- install.c ---- */

/* Opens the part as a mount would, and checks that it is the pak that the manifest means. */
VfsStatus install_open_part(Download *download, VfsLayer **out);
/* Seeds, fetches and checks, and then moves the file into the folder. */
VfsStatus install(Download *download);
/* Removes what is ours and no longer used. */
VfsStatus install_tidy(Updater *updater);

/* ---- foreign.c ---- */

/* For a folder that has the newest release. Fails if a pak that is not ours keeps it from mounting,
 * or in a repair sets that aside. */
VfsStatus foreign_settle(Updater *updater);

/* ---- publish.c ---- */

VfsStatus publish(VfsPlugin *plugin, const VfsPublishOptions *options, VfsPublishSummary *summary);

/* ---- session.c and live.c: playing while downloading ---- */

typedef struct Session {
    struct Session *next;
    Shared *shared;
    size_t references; /* under the shared lock, as are the next four */
    VfsUpdateProgress progress;
    bool is_done;
    VfsStatus status;
    char message[512];

    Updater updater;
    char site[VFS_MAX_PATH_BYTES];
    char folder[VFS_MAX_PATH_BYTES];
    char devices[VFS_MAX_NAME_BYTES];
    Download *download; /* or NULL */
    bool shows_download;
    bool replaces_paks; /* so the folder has an earlier version */
    char *names; /* the folder's paks that it shows, each with a NUL, and then one more NUL */
} Session;

/* The layers of one folder share one. */
VfsStatus session_join(VfsLayer *layer, Session **out);
void session_leave(Session *session); /* takes NULL */
VfsStatus sessions_poll(VfsPlugin *plugin, VfsUpdateProgress *progress, bool *is_done);

extern const VfsFileDevice live_device;

#endif
