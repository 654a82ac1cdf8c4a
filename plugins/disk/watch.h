/* Hot reload.
 *
 * Each watch remembers a tree of names. An event only queues the nodes that it concerns. A poll
 * then compares those with the disk, and reports the ones that differ. So events may be late,
 * merged or lost to an overflow, and a file that came and went between two polls is never seen. */
#ifndef VFS_DISK_WATCH_H
#define VFS_DISK_WATCH_H

#include "disk.h"
#include "vfs_table.h"
#include "vfs_watch.h"

typedef struct Node Node;

/* Files a node in the watcher's index. Any number of hooks may have one key. */
typedef struct Hook {
    struct Hook *next; /* with this key, the latest first */
    struct Hook *previous;
    uint64_t key;
    Node *node; /* NULL while it is not in the index */
} Hook;

/* A "folder number" stands for a watched folder however it is reached. On Linux it is what inotify
 * calls a watch descriptor. Steps are for Linux alone. */
typedef enum KeyKind {
    KEY_CHILD = 1, /* of a parent node and a name */
    KEY_TAG,       /* the top node of a watch */
    KEY_FILE,      /* of a file's identity: all its names */
    KEY_FOLDER,    /* of a folder number: the nodes that list it */
    KEY_STEP,      /* of a folder number and a name: the steps that look that name up */
    KEY_PASSAGE    /* of a folder number: all steps in it */
} KeyKind;

/* One name that the kernel looks up on its way to a watched folder, or from a link to its target.
 */
typedef struct Step {
    Hook by_name;
    Hook by_folder;
    struct Step *next;
    int folder_number;
} Step;

typedef struct Watch {
    const Disk *disk;
    void *tag;
    struct Listener *listener; /* on Windows, where its events come from */
    bool is_deep;
    bool is_scanned;   /* since no events come for it */
    bool is_quiet;     /* while it takes stock of what is there at first */
    size_t root_bytes; /* of `path` */
    char path[];       /* on the host, absolute, with no `/` at its end */
} Watch;

typedef enum Activity {
    ACTIVITY_NONE,
    ACTIVITY_CREATED, /* by a link, or by a writer that has yet to close it */
    ACTIVITY_WRITING
} Activity;

/* How much it takes for a queued file to be reported. */
typedef enum Doubt {
    DOUBT_SLIGHT,      /* another size, time of writing or mode */
    DOUBT_EVENTS_LOST, /* any sign of change; a folder is listed again */
    DOUBT_CHANGED      /* nothing more */
} Doubt;

typedef struct Queue {
    Node *first;
    Node *last;
} Queue;

struct Node {
    Watch *watch;
    Node *parent; /* the watcher's `tops` for a watched folder itself */
    Node *first_child;
    Node *next_sibling;
    Node **sibling_link;
    Queue *queue;   /* NULL unless it is in one */
    Node *previous; /* in that queue */
    Node *next;
    Hook by_name;          /* KEY_CHILD or KEY_TAG */
    Hook by_content;       /* KEY_FILE or KEY_FOLDER */
    Step *steps;           /* the last first */
    uint64_t created_step; /* with ACTIVITY_CREATED, the KEY_STEP of the name that was made */
    uint64_t summary;      /* of the attributes that DOUBT_SLIGHT compares */
    uint64_t version;
    uint64_t held_state;   /* its size, or on Windows its stamp, when it was last held back */
    int64_t held_since_ns; /* on Windows, when it was first held back in that state */
    int64_t due_ns;
    int folder_number; /* 0 unless it is a folder whose names are watched */
    VfsKind kind;      /* as last reported */
    Activity activity;
    Doubt doubt;
    char name[];
};

typedef struct Watcher {
    const VfsHost *host;
    Descriptor events; /* on Linux, inotify */
    VfsMap index;      /* the first hook of each key */
    Node *tops;
    Queue ready;
    Queue held_briefly; /* new files that may or may not have a writer */
    Queue held_long;    /* files that have one */
    Queue scanned;      /* the nodes of scanned watches that await their turn */
    int64_t scanned_until_ns;
    bool reports_at_once;
} Watcher;

/* watch_nodes.c: the index, the queues and the trees. */
uint64_t key_of(KeyKind kind, uint64_t number, const char *name);
/* For two more hooks. False when out of memory. */
bool index_make_room(Watcher *watcher);
/* The hook must be clear, and the index must have room. */
void hook_set(Watcher *watcher, Hook *hook, uint64_t key, Node *node);
void hook_clear(Watcher *watcher, Hook *hook);
Hook *hook_first(const Watcher *watcher, uint64_t key);
/* Moves a node to the end of `queue`, or with NULL out of any. */
void queue_move(Node *node, Queue *queue);
void node_suspect(Watcher *watcher, Node *node, Doubt doubt);
Node *node_find(const Watcher *watcher, const Node *parent, const char *name);
/* Both give a node of VFS_KIND_DELETED if it is new, and NULL when out of memory. */
Node *node_add_top(Watcher *watcher, Watch *watch);
Node *node_child(Watcher *watcher, Node *parent, const char *name);
void node_free(Watcher *watcher, Node *node);
/* Writes its path on the host. False if that is too long. */
bool node_path(const Node *node, char *out);
void suspect_all(Watcher *watcher, Node *parent); /* that is under it */
void suspect_each(Watcher *watcher, uint64_t key, Doubt doubt);
/* Puts off examining a file that may be unfinished. */
void node_hold(Watcher *watcher, Node *node, bool is_brief);
/* False for a name that no listing would give. */
bool name_is_watched(const char *name);

/* watch_examine.c: compares a queued node with the disk. After a failure it is still queued. */
VfsStatus node_examine(Watcher *watcher, Node *node, VfsChangeFunction *changed, void *context);

/* What a node's path leads to now. */
typedef struct Sight {
    char path[VFS_MAX_PATH_BYTES];
    const char *layer_path;
    VfsKind kind;
    Attributes attributes;
} Sight;

uint64_t summary_of(const Sight *sight); /* watch_examine.c: for a node's `summary` */

/* watch_scan.c. A platform calls scan_start, from node_look or node_listen, for a watch that it can
 * get no events for. From then on node_listen and node_hold_if_unfinished are not asked about it.
 */
VfsStatus scan_start(const Watcher *watcher, Watch *watch);
void scan_await_turn(Watcher *watcher, Node *node);
void scan_give_turns(Watcher *watcher);
bool scan_hold_if_changing(Watcher *watcher, Node *node, const Sight *sight);

/* ---- Each platform implements the rest ---- */

VfsStatus events_start(Watcher *watcher);
void events_stop(Watcher *watcher);
/* For the slot `names_only` of the table. */
const VfsWatchTable *name_watch_table(void);
/* Queues the nodes that the events so far concern, without waiting. */
VfsStatus events_read(Watcher *watcher);

/* Fills in `attributes`, and says whether a listing would give the node. */
VfsStatus node_look(Watcher *watcher, Node *node, Sight *sight, bool *exists);
/* Starts events for the names in its folder. `*number` is 0 if that is gone or cannot be read. */
VfsStatus node_listen(Watcher *watcher, Node *node, const Sight *sight, int *number);
/* Stops watching the folder, unless something still needs it. */
void folder_release(Watcher *watcher, int folder_number);
/* Ends all that was started for a node that is about to be freed. */
void node_release(Watcher *watcher, Node *node);
bool node_hold_if_unfinished(Watcher *watcher, Node *node, const Sight *sight);

#endif
