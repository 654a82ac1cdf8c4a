/* A source that keeps whole paths in one table, as a database would. */
#include "sloppy.h"

#include <stdio.h>
#include <vfs_path.h>
#include <vfs_watch.h>

#define PATH_BYTES 64
#define ROW_COUNT 48
#define FILE_BYTES 30000
#define CHANGE_COUNT 64

typedef struct Content {
    size_t size;
    uint8_t bytes[FILE_BYTES];
} Content;

typedef struct Row {
    char path[PATH_BYTES];
    VfsKind kind; /* 0 if the row is free */
    uint64_t version;
    Content content;
} Row;

typedef struct Table {
    Row rows[ROW_COUNT];
    uint64_t last_version;
    char changes[CHANGE_COUNT][PATH_BYTES]; /* the latest, in a ring */
    size_t change_count;
    Content spare;
} Table;

typedef struct OpenRow {
    char path[PATH_BYTES];
    uint64_t old_version;
    Content content;
} OpenRow;

typedef struct Watcher {
    const VfsHost *host;
    VfsLayer *layer;
    void *tag;
    size_t seen_count;
    char folder[PATH_BYTES];
} Watcher;

static Row *rows_of(const VfsLayer *layer)
{
    return ((Table *)layer->state)->rows;
}

static bool is_same_path(const VfsLayer *layer, const char *left, const char *right)
{
    int ignored = errs(layer, "case") ? 0x20 : 0;
    while (*left && *right && (*left | ignored) == (*right | ignored))
        left++, right++;
    return *right == '\0' && (*left == '\0' || errs(layer, "start"));
}

static Row *find(const VfsLayer *layer, const char *path)
{
    for (Row *row = rows_of(layer); row < rows_of(layer) + ROW_COUNT; row++)
        if (row->kind && is_same_path(layer, row->path, path))
            return row;
    return NULL;
}

static VfsKind kind_of(const VfsLayer *layer, const char *path)
{
    if (path[0] == '\0')
        return VFS_KIND_FOLDER;
    const Row *row = find(layer, path);
    return row ? row->kind : 0;
}

/* The rest of a row's path if it lies under `folder`, or else NULL. */
static const char *rest_under(const Row *row, const char *folder)
{
    const char *rest = row->kind ? vfs_path_inside(row->path, folder) : NULL;
    return rest && rest[0] ? rest : NULL;
}

static void note_change(const VfsLayer *layer, Row *row)
{
    Table *table = layer->state;
    row->version = ++table->last_version;
    memcpy(table->changes[table->change_count++ % CHANGE_COUNT], row->path, PATH_BYTES);
}

static VfsStatus add_row(const VfsLayer *layer, const char *path, VfsKind kind)
{
    if (strlen(path) >= PATH_BYTES)
        return VFS_ERROR_LIMIT;
    for (Row *row = rows_of(layer); row < rows_of(layer) + ROW_COUNT; row++) {
        if (row->kind)
            continue;
        (void)snprintf(row->path, sizeof row->path, "%s", path);
        row->kind = kind;
        row->content.size = 0;
        note_change(layer, row);
        return VFS_OK;
    }
    return VFS_ERROR_NO_SPACE;
}

static VfsStatus make_folders_above(const VfsLayer *layer, const char *path)
{
    VfsStatus status = VFS_OK;
    for (const char *slash = strchr(path, '/'); slash && status == VFS_OK;
         slash = strchr(slash + 1, '/')) {
        char folder[VFS_MAX_PATH_BYTES];
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        VfsKind kind = kind_of(layer, folder);
        if (kind == VFS_KIND_FILE && !errs(layer, "under-file"))
            return VFS_ERROR_NOT_FOLDER;
        if (!kind && !errs(layer, "no-parents"))
            status = add_row(layer, folder, VFS_KIND_FOLDER);
    }
    return status;
}

static Content *content_of(const VfsHandle *file)
{
    if (file->mode != VFS_READ && errs(file->layer, "one-buffer"))
        return &((Table *)file->layer->state)->spare;
    return &((OpenRow *)file->state)->content;
}

static VfsStatus source_open(VfsHandle *file, const char *path)
{
    OpenRow *state = file->state;
    const Row *row = find(file->layer, path);
    if (kind_of(file->layer, path) == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    if (file->mode == VFS_READ) {
        if (!row)
            return VFS_ERROR_NOT_FOUND;
        state->content = row->content;
        return VFS_OK;
    }
    if (strlen(path) >= PATH_BYTES && !errs(file->layer, "long-name"))
        return VFS_ERROR_LIMIT;
    if (row && (file->mode & VFS_CREATE_ONLY))
        return VFS_ERROR_EXISTS;
    memcpy(state->path, path, vfs_part_size(strlen(path), 0, PATH_BYTES - 1));
    state->old_version = row ? row->version : 0;
    content_of(file)->size = 0;
    if (row && errs(file->layer, "no-truncate"))
        state->content = row->content;
    return make_folders_above(file->layer, path);
}

static VfsStatus source_size(VfsHandle *file, uint64_t *out)
{
    *out = content_of(file)->size;
    return VFS_OK;
}

static VfsStatus source_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    const Content *content = content_of(file);
    *got = vfs_part_size(content->size, offset, size);
    if (*got > 0)
        memcpy(buffer, content->bytes + offset, *got);
    return VFS_OK;
}

static VfsStatus source_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Content *content = content_of(file);
    if (offset + size > FILE_BYTES)
        return VFS_ERROR_NO_SPACE;
    if (offset > content->size)
        memset(content->bytes + content->size, errs(file->layer, "gap"),
               (size_t)offset - content->size);
    memcpy(content->bytes + offset, buffer, size);
    if (offset + size > content->size || errs(file->layer, "shrink"))
        content->size = (size_t)offset + size;
    return VFS_OK;
}

static VfsStatus source_commit(VfsHandle *file)
{
    const OpenRow *state = file->state;
    Row *row = find(file->layer, state->path);
    if (row && (file->mode & VFS_CREATE_ONLY) && !errs(file->layer, "early-check"))
        return VFS_ERROR_EXISTS;
    if (row && row->kind == VFS_KIND_FOLDER && !errs(file->layer, "late-folder"))
        return VFS_ERROR_IS_FOLDER;
    if ((file->mode & VFS_IF_UNCHANGED) && (row ? row->version : 0) != state->old_version)
        return VFS_ERROR_BUSY;
    VfsStatus status = row ? VFS_OK : add_row(file->layer, state->path, VFS_KIND_FILE);
    if (status != VFS_OK)
        return status;
    row = find(file->layer, state->path);
    row->content = *content_of(file);
    note_change(file->layer, row);
    return VFS_OK;
}

static VfsStatus source_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    VfsKind kind = kind_of(layer, path);
    if (kind != VFS_KIND_FOLDER && !errs(layer, "missing-folder"))
        return kind ? VFS_ERROR_NOT_FOLDER : VFS_ERROR_NOT_FOUND;
    VfsStatus status = VFS_OK;
    size_t left = errs(layer, "one-page") ? 20 : ROW_COUNT;
    for (Row *row = rows_of(layer); row < rows_of(layer) + ROW_COUNT && status == VFS_OK; row++) {
        const char *name = rest_under(row, path);
        if (errs(layer, "list-prefix") && path[0] && row->kind &&
            strstr(row->path, path) == row->path && strchr(row->path, '/'))
            name = strchr(row->path, '/') + 1;
        if (errs(layer, "phantom") && !row->kind && row->path[0])
            name = row->path;
        if (!name || strchr(name, '/') || left == 0)
            continue;
        left--;
        status = layer->host->list_add(out, name, strlen(name),
                                       row->kind ? row->kind : VFS_KIND_FILE, NULL);
        if (errs(layer, "unchecked"))
            status = VFS_OK;
    }
    return status;
}

static VfsStatus source_make_folder(VfsLayer *layer, const char *path)
{
    VfsKind kind = kind_of(layer, path);
    if (kind)
        return kind == VFS_KIND_FOLDER && !errs(layer, "exists") ? VFS_OK : VFS_ERROR_EXISTS;
    VfsStatus status = make_folders_above(layer, path);
    return status == VFS_OK ? add_row(layer, path, VFS_KIND_FOLDER) : status;
}

static VfsStatus source_remove(VfsLayer *layer, const char *path)
{
    Row *removed = find(layer, path);
    if (!removed)
        return errs(layer, "remove-missing") ? VFS_OK : VFS_ERROR_NOT_FOUND;
    for (const Row *row = rows_of(layer); row < rows_of(layer) + ROW_COUNT; row++)
        if (rest_under(row, path) && !errs(layer, "not-empty"))
            return VFS_ERROR_NOT_EMPTY;
    removed->kind = 0;
    note_change(layer, removed);
    return VFS_OK;
}

static void move_row(const VfsLayer *layer, Row *row, const char *from, const char *to)
{
    char path[PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s%s", to, row->path + strlen(from));
    note_change(layer, row);
    memcpy(row->path, path, sizeof path);
    note_change(layer, row);
}

static VfsStatus source_rename(VfsLayer *layer, const char *from, const char *to)
{
    Row *moved = find(layer, from);
    Row *replaced = find(layer, to);
    if (!moved && errs(layer, "hasty-parents"))
        (void)make_folders_above(layer, to);
    if (!moved)
        return VFS_ERROR_NOT_FOUND;
    if (replaced && (moved->kind != VFS_KIND_FILE || replaced->kind != VFS_KIND_FILE) &&
        !errs(layer, "replace-folder"))
        return VFS_ERROR_EXISTS;
    VfsStatus status = make_folders_above(layer, to);
    if (status != VFS_OK)
        return status;
    if (replaced)
        replaced->kind = 0;
    for (Row *row = rows_of(layer); row < rows_of(layer) + ROW_COUNT; row++) {
        bool moves = rest_under(row, from) && !errs(layer, "orphans");
        if (errs(layer, "rename-prefix"))
            moves = row->kind && strstr(row->path, from) == row->path;
        if (moves || row == moved)
            move_row(layer, row, from, to);
    }
    return VFS_OK;
}

static VfsStatus watcher_create(const VfsHost *host, void **out)
{
    Watcher *watcher = vfs_allocate_zeroed(host, 1, sizeof *watcher);
    if (!watcher)
        return VFS_ERROR_NO_MEMORY;
    watcher->host = host;
    *out = watcher;
    return VFS_OK;
}

static void watcher_destroy(void *watcher)
{
    const VfsHost *host = ((Watcher *)watcher)->host;
    host->release(host, watcher);
}

/* It serves one folder, which is all that the rules ask for. */
static VfsStatus watcher_add(void *context, VfsLayer *layer, const char *folder, bool is_deep,
                             void *tag)
{
    Watcher *watcher = context;
    (void)is_deep;
    *watcher = (Watcher){layer->host, layer, tag, ((Table *)layer->state)->change_count, ""};
    if (!errs(layer, "whole-paths"))
        (void)snprintf(watcher->folder, sizeof watcher->folder, "%s", folder);
    return VFS_OK;
}

static void watcher_remove(void *watcher, void *tag)
{
    (void)tag;
    ((Watcher *)watcher)->layer = NULL;
}

static VfsStatus watcher_poll(void *self, VfsChangeFunction *changed, void *context)
{
    Watcher *watcher = self;
    const Table *table = watcher->layer->state;
    VfsStatus status = VFS_OK;
    for (size_t i = watcher->seen_count; i < table->change_count && status == VFS_OK; i++) {
        const char *path = vfs_path_inside(table->changes[i % CHANGE_COUNT], watcher->folder);
        if (path && (!strchr(path, '/') || !errs(watcher->layer, "shallow")))
            status = changed(context, watcher->tag, path, VFS_KIND_FILE);
    }
    if (!errs(watcher->layer, "repeats"))
        watcher->seen_count = table->change_count;
    return status;
}

static const VfsWatchTable watch_table = {.struct_size = sizeof watch_table,
                                          .create = watcher_create,
                                          .destroy = watcher_destroy,
                                          .add = watcher_add,
                                          .remove = watcher_remove,
                                          .poll = watcher_poll};

const VfsFileDevice sloppy_source = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "sloppy-source",
    .roles = VFS_ROLE_SOURCE,
    .layer_bytes = sizeof(Table),
    .handle_bytes = sizeof(OpenRow),
    .options = (const VfsOption[]){MISTAKE_OPTION, {0}},
    .extensions =
        (const VfsExtensionOffer[]){{VFS_WATCH_EXTENSION, VFS_WATCH_VERSION, &watch_table}, {0}},
    .open = source_open,
    .size = source_size,
    .read = source_read,
    .write = source_write,
    .commit = source_commit,
    .list = source_list,
    .make_folder = source_make_folder,
    .remove = source_remove,
    .rename = source_rename,
};
