/* The server's parts. Each connection has a thread, so a slow device holds up only its own. */
#ifndef VFS_SERVE_INTERNAL_H
#define VFS_SERVE_INTERNAL_H

#define VFS_PLUGIN_SIDE
#include "os.h"
#include "text.h"
#include "vfs_path.h"
#include "vfs_serve.h"

#include <stdatomic.h>

#define MAX_TOKEN_BYTES 256
#define MAX_HOST_BYTES 256 /* with the NUL */
#define MAX_SECRET_FILE_BYTES ((size_t)256 << 10)
#define TRANSFER_BYTES ((size_t)256 << 10)
#define NS_PER_SECOND 1000000000
/* Of every file, so that a browser runs none as a page. */
#define FILE_TYPE "application/octet-stream"

/* Padded with zeroes, so that comparing two takes the same time whatever they hold. */
typedef struct Token {
    char bytes[MAX_TOKEN_BYTES + 1];
} Token;

typedef struct Withheld Withheld;
typedef struct Client Client;

/* Apart from the clients and the flags, unchanged once the daemon runs. */
typedef struct Server {
    const VfsHost *host;
    VfsLayer *root;
    struct MHD_Daemon *daemon;
    Address address;
    Text url;
    Text host_names; /* each ends with a NUL */
    Token token;     /* empty for none */
    Text certificate;
    Text key;
    Withheld *withheld;
    bool is_writable;
    int64_t started_ns;
    VfsLock *change_lock; /* makes a check and the change that relies on it one step */
    int64_t idle_ms;
    Thread pacer;
    VfsCondition *stopped; /* what every pause waits on */
    VfsLock *client_lock;  /* guards the next two */
    Client *clients;
    bool is_pacing;
    atomic_flag has_daemon_message;
    char daemon_message[256]; /* libmicrohttpd's first, which says why it did not start */
} Server;

/* The status of the reply that a step has made, or GO_ON if it has made none. */
typedef unsigned Answer;
#define GO_ON 0U

/* What a URL names. */
typedef struct Target {
    char path[VFS_MAX_PATH_BYTES]; /* normalised */
    bool ends_in_slash;
    bool is_hidden; /* a name in it starts with a dot */
} Target;

typedef struct Request Request;

/* The steps run in this order until one answers. Only `finish` is required, and it must answer. */
typedef struct Method {
    const char *name;
    bool changes_files;
    Answer (*begin)(Request *request);
    Answer (*receive)(Request *request, const char *body, size_t size);
    Answer (*finish)(Request *request);
} Method;

struct Request {
    Server *server;
    const VfsHost *host;
    struct MHD_Connection *connection;
    const Method *method; /* NULL if unknown */
    Target target;
    Answer answer;
    struct MHD_Response *response; /* NULL beside an answer if memory ran out */
    Text query;                    /* the body of a PROPFIND */
    VfsHandle *upload;
    uint64_t upload_bytes;
};

/* ---- request.c: libmicrohttpd's callbacks ---- */

enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *url,
                                const char *method, const char *version, const char *body,
                                size_t *body_bytes, void **state);
void request_end(void *server, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason);
const char *request_header(const Request *request, const char *name); /* the first, or NULL */
/* Calls `test` on each header of that name, and counts those that pass. NULL passes all. */
size_t request_count_headers(const Request *request, const char *name,
                             bool (*test)(const char *value, const void *context),
                             const void *context);
Answer refuse_method(Request *request, const char *reason);

/* ---- pace.c ---- */

#define ALL_PATIENCE UINT64_MAX

/* The thread that cuts clients off. */
bool pace_start(Server *server);
void pace_stop(Server *server);
/* Its context is the server. */
void pace_notice(void *context, struct MHD_Connection *connection, void **client,
                 enum MHD_ConnectionNotificationCode event);
/* Stops the client's clock while the server works or sends, and starts it again. */
void pace_pause(const Request *request, uint64_t earned_ms);
void pace_resume(const Request *request);

/* ---- reply.c ---- */

/* Takes `response`, which may be NULL. */
Answer reply(Request *request, Answer status, const char *type, struct MHD_Response *response);
Answer reply_text(Request *request, Answer status, const char *type, Text *body); /* frees it */
Answer reply_empty(Request *request, Answer status);
void reply_add_header(Request *request, const char *name, const char *value);
/* `reason` is for the client and the log, and holds nothing from the request. */
Answer refuse(Request *request, Answer status, const char *reason);
/* A device's message may name host paths, so only the log gets it. */
Answer reply_failure(Request *request, VfsStatus status);
/* `detail` may be NULL. */
void log_request(const Request *request, Answer status, const char *detail);

/* ---- secrets.c ---- */

VfsStatus secrets_load(Server *server, const VfsServeOptions *options);
void secrets_free(Server *server); /* whatever the result */

/* ---- withheld.c ---- */

/* These two add a secret that is never served. */
VfsStatus withhold_file(void *server, const char *host_path);
VfsStatus withhold_text(Server *server, const char *text, size_t size);
void withheld_free(Server *server);
/* As far as that shows without reading it. True too for what is behind a dot. */
bool is_secret(const Server *server, const VfsStat *stat);
VfsStatus refuse_secret(const Server *server);
/* For a file whose bytes are about to be given out from `offset` on. VFS_ERROR_DENIED for one. */
VfsStatus check_not_secret(const Server *server, VfsHandle *file, const VfsStat *stat,
                           uint64_t offset);

/* ---- access.c ---- */

VfsStatus token_set(const VfsHost *host, const char *text, size_t size, Token *out);
/* Splits "HOST", "HOST:PORT" or "[IPV6]:PORT". `*port` is NULL if there is none. */
bool authority_split(const char *text, size_t size, char name[MAX_HOST_BYTES], const char **port);
bool is_own_authority(const Server *server, const char *text, size_t size);
Answer check_host(Request *request);
Answer check_token(Request *request);

/* ---- resource.c ---- */

/* Takes a path or a whole URL. One of another server gets the answer `foreign`. */
Answer target_parse(Request *request, const char *url, Answer foreign, Target *out);
/* As the layer's stat, but a marker is "not found", and secrets and links to dotfiles fail. */
VfsStatus resource_stat(const Server *server, const char *path, VfsStatDetail detail, VfsStat *out);
/* For the request's target, which must exist. */
Answer resource_find(Request *request, VfsStatDetail detail, VfsStat *out);
/* For a path about to be made or replaced, whose folder must exist. `kind` is 0 if it is free. */
Answer resource_find_place(Request *request, const Target *target, VfsStat *out);
/* Waits, for a few seconds at most, until two looks at a file give the same version. With `file`,
 * opens it between them, so that the version is that of its bytes. `out` comes in as the first
 * look, and ends with the exact size. VFS_ERROR_BUSY on giving up. */
VfsStatus resource_settle(const Server *server, const char *path, VfsStat *out, VfsHandle **file);
/* Reads all of a part of the settled target. The last fails if the parts may be of two versions. */
VfsStatus resource_read(const Request *request, VfsHandle *file, const VfsStat *stat,
                        uint64_t offset, char *buffer, size_t size, bool is_last);
bool is_entry_served(const VfsEntry *entry);

/* ---- conditions.c ---- */

typedef struct Validator {
    char text[64]; /* empty for none */
} Validator;

typedef struct ByteRange {
    uint64_t offset;
    uint64_t size;
} ByteRange;

Validator entity_tag(const Server *server, const VfsStat *stat);
Validator modification_date(const VfsStat *stat);
/* Gives GO_ON, 304 or 412, and makes no reply. `stat->kind` is 0 where there is nothing. */
Answer weigh_conditions(const Request *request, const VfsStat *stat, bool is_download);
Answer check_conditions(Request *request, const VfsStat *stat); /* for a change */
Answer refuse_condition(Request *request);
/* Gives 200, 206 or 416, and makes no reply. */
Answer choose_range(const Request *request, const VfsStat *stat, ByteRange *out);

/* ---- properties.c ---- */

typedef enum Property {
    PROPERTY_KIND,
    PROPERTY_SIZE,
    PROPERTY_DATE,
    PROPERTY_TAG,
    PROPERTY_TYPE,
    PROPERTY_COUNT
} Property;

typedef struct PropertyQuery {
    unsigned wanted;   /* a bit for each Property */
    bool is_by_name;   /* so that what is missing is reported */
    bool wants_values; /* false for "propname" */
    Text unknown;      /* the other properties asked for, as empty elements */
} PropertyQuery;

/* Free `out->unknown` whatever the answer. */
Answer properties_parse(Request *request, PropertyQuery *out);
/* Writes a resource's "propstat" elements. A `version` of 0 means that only its kind is known. */
void properties_describe(const Server *server, const PropertyQuery *query, const VfsStat *stat,
                         Text *out);

/* ---- The methods ---- */

Answer download_finish(Request *request);
Answer index_reply(Request *request);
Answer propfind_receive(Request *request, const char *body, size_t size);
Answer propfind_finish(Request *request);
Answer upload_begin(Request *request);
Answer upload_receive(Request *request, const char *body, size_t size);
Answer upload_finish(Request *request);
Answer make_folder_receive(Request *request, const char *body, size_t size);
Answer make_folder_finish(Request *request);
Answer delete_finish(Request *request);
Answer move_finish(Request *request);
Answer copy_finish(Request *request);

#endif
