/* A writable source that mounts by its file name: a tree of files in one SQLite database. Build it
 * with `make`, and then:
 *
 *   [plugins]
 *   load = disk, ./sqlite.so
 *
 *   [mount saves]
 *   source = saves.sqlite/slot1
 *   writable = yes
 *
 * An open file is held in memory, and each change is one transaction. */
#include <vfs_plugin.h>

#include <sqlite3.h>
#include <stdio.h>

#define ENDING ".sqlite"
#define BUSY_TIMEOUT_MS 5000

/* A folder has NULL content. Each write makes a new row, so a row's id is the file's version. */
#define SCHEMA                                                                                     \
    "CREATE TABLE IF NOT EXISTS entries "                                                          \
    "(id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE NOT NULL, content BLOB)"
/* '0' is the character after '/'. */
#define IS_UNDER "(path > ?1 || '/' AND path < ?1 || '0')"

typedef struct Database {
    VfsLayer *host_files;
    sqlite3 *connection; /* NULL in the layer that is asked about whole locations */
} Database;

typedef struct OpenFile {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    uint64_t old_version; /* of the file that it will replace, or 0 */
    char path[VFS_MAX_PATH_BYTES];
} OpenFile;

/* ---- Statements ---- */

static sqlite3 *connection_of(const VfsLayer *layer)
{
    return ((const Database *)layer->state)->connection;
}

static VfsStatus check(const VfsLayer *layer, int code)
{
    VfsStatus status = VFS_ERROR_IO;
    switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE: return VFS_OK;
    case SQLITE_NOMEM: return VFS_ERROR_NO_MEMORY;
    case SQLITE_FULL: status = VFS_ERROR_NO_SPACE; break;
    case SQLITE_READONLY: status = VFS_ERROR_READ_ONLY; break;
    case SQLITE_CORRUPT: status = VFS_ERROR_DAMAGED; break;
    default: break;
    }
    return vfs_fail(layer->host, status, "SQLite: %s", sqlite3_errmsg(connection_of(layer)));
}

/* Binds `path` to ?1, if there is one. Finalize `*out` whatever the result. */
static VfsStatus prepare(const VfsLayer *layer, const char *sql, const char *path,
                         sqlite3_stmt **out)
{
    if (!connection_of(layer))
        return VFS_ERROR_UNSUPPORTED;
    int code = sqlite3_prepare_v2(connection_of(layer), sql, -1, out, NULL);
    if (code == SQLITE_OK && sqlite3_bind_parameter_count(*out) > 0)
        code = sqlite3_bind_text(*out, 1, path, -1, SQLITE_STATIC);
    return check(layer, code);
}

/* VFS_ERROR_NOT_FOUND after the last row. */
static VfsStatus next_row(const VfsLayer *layer, sqlite3_stmt *statement)
{
    int code = sqlite3_step(statement);
    return code == SQLITE_DONE ? VFS_ERROR_NOT_FOUND : check(layer, code);
}

static VfsStatus run(const VfsLayer *layer, const char *sql, const char *path, const char *second)
{
    sqlite3_stmt *statement = NULL;
    VfsStatus status = prepare(layer, sql, path, &statement);
    if (status == VFS_OK && second)
        status = check(layer, sqlite3_bind_text(statement, 2, second, -1, SQLITE_STATIC));
    if (status == VFS_OK)
        status = check(layer, sqlite3_step(statement));
    sqlite3_finalize(statement);
    return status;
}

static VfsStatus begin(const VfsLayer *layer)
{
    return run(layer, "BEGIN IMMEDIATE", NULL, NULL);
}

/* Takes the result of all that was done since `begin`. */
static VfsStatus finish(const VfsLayer *layer, VfsStatus status)
{
    if (status == VFS_OK)
        status = run(layer, "COMMIT", NULL, NULL);
    if (status != VFS_OK && connection_of(layer))
        sqlite3_exec(connection_of(layer), "ROLLBACK", NULL, NULL, NULL);
    return status;
}

/* ---- Paths ---- */

static VfsMatch sqlite_claim(const char *location)
{
    const char *ending = strrchr(location, '.');
    bool is_ours = ending && strcmp(ending, ENDING) == 0 && !strstr(location, "://");
    return is_ours ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static VfsStatus stat_entry(const VfsLayer *layer, const char *path, VfsStat *out)
{
    /* Any change, by this connection or another, gives every folder a new version. */
    const char *sql = "SELECT content IS NULL, length(content), id, "
                      "total_changes() + (data_version << 32) FROM entries, pragma_data_version "
                      "WHERE path = ?1";
    sqlite3_stmt *row = NULL;
    VfsStatus status = prepare(layer, sql, path, &row);
    if (status == VFS_OK)
        status = next_row(layer, row);
    if (status == VFS_OK) {
        bool is_folder = sqlite3_column_int(row, 0);
        out->kind = is_folder ? VFS_KIND_FOLDER : VFS_KIND_FILE;
        out->size = (uint64_t)sqlite3_column_int64(row, 1);
        out->version = (uint64_t)sqlite3_column_int64(row, is_folder ? 3 : 2);
    }
    sqlite3_finalize(row);
    return status;
}

/* The same, but a missing path has the kind 0. */
static VfsStatus look(const VfsLayer *layer, const char *path, VfsStat *out)
{
    memset(out, 0, sizeof *out);
    VfsStatus status = stat_entry(layer, path, out);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* Before it mounts a location, libvfs asks what it is. To us, the host's file is a folder. */
static VfsStatus sqlite_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    const Database *database = layer->state;
    if (database->connection)
        return stat_entry(layer, path, out);
    VfsStatus status = layer->host->stat(database->host_files, path, detail, out);
    out->kind = VFS_KIND_FOLDER;
    out->size = 0;
    return status;
}

static VfsStatus sqlite_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const Database *database = layer->state;
    if (!database->connection)
        return layer->host->list_into(database->host_files, path, out);
    VfsStat stat;
    VfsStatus status = stat_entry(layer, path, &stat);
    if (status != VFS_OK)
        return status;
    if (stat.kind != VFS_KIND_FOLDER)
        return VFS_ERROR_NOT_FOLDER;
    sqlite3_stmt *rows = NULL;
    status = prepare(layer,
                     "SELECT substr(path, length(?1) + 1 + (?1 != '')) AS name, content IS NULL "
                     "FROM entries WHERE (?1 = '' OR " IS_UNDER ") AND name != '' "
                     "AND instr(name, '/') = 0",
                     path, &rows);
    while (status == VFS_OK) {
        status = next_row(layer, rows);
        if (status != VFS_OK)
            break;
        const char *name = (const char *)sqlite3_column_text(rows, 0);
        VfsKind kind = sqlite3_column_int(rows, 1) ? VFS_KIND_FOLDER : VFS_KIND_FILE;
        status =
            name ? layer->host->list_add(out, name, strlen(name), kind, NULL) : VFS_ERROR_NO_MEMORY;
    }
    sqlite3_finalize(rows);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static VfsStatus add_folder(const VfsLayer *layer, const char *path, VfsStatus if_file)
{
    VfsStat stat;
    VfsStatus status = look(layer, path, &stat);
    if (status != VFS_OK || stat.kind == VFS_KIND_FOLDER)
        return status;
    if (stat.kind == VFS_KIND_FILE)
        return if_file;
    return run(layer, "INSERT INTO entries (path) VALUES (?1)", path, NULL);
}

static VfsStatus add_folders_above(const VfsLayer *layer, const char *path)
{
    VfsStatus status = VFS_OK;
    for (const char *end = path; *end != '\0' && status == VFS_OK; end++) {
        if (*end != '/')
            continue;
        char folder[VFS_MAX_PATH_BYTES];
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
        status = add_folder(layer, folder, VFS_ERROR_NOT_FOLDER);
    }
    return status;
}

static VfsStatus sqlite_make_folder(VfsLayer *layer, const char *path)
{
    VfsStatus status = begin(layer);
    if (status == VFS_OK)
        status = add_folders_above(layer, path);
    if (status == VFS_OK)
        status = add_folder(layer, path, VFS_ERROR_EXISTS);
    return finish(layer, status);
}

static VfsStatus check_is_empty(const VfsLayer *layer, const char *path)
{
    sqlite3_stmt *rows = NULL;
    VfsStatus status = prepare(layer, "SELECT 1 FROM entries WHERE " IS_UNDER, path, &rows);
    if (status == VFS_OK)
        status = next_row(layer, rows);
    sqlite3_finalize(rows);
    if (status == VFS_OK)
        return VFS_ERROR_NOT_EMPTY;
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static VfsStatus sqlite_remove(VfsLayer *layer, const char *path)
{
    if (path[0] == '\0')
        return vfs_fail(layer->host, VFS_ERROR_BAD_PATH, "the root cannot be removed");
    VfsStat stat;
    VfsStatus status = begin(layer);
    if (status == VFS_OK)
        status = stat_entry(layer, path, &stat);
    if (status == VFS_OK)
        status = check_is_empty(layer, path);
    if (status == VFS_OK)
        status = run(layer, "DELETE FROM entries WHERE path = ?1", path, NULL);
    return finish(layer, status);
}

static VfsStatus move(const VfsLayer *layer, const char *from, const char *to)
{
    VfsStat moved;
    VfsStatus status = stat_entry(layer, from, &moved);
    if (status != VFS_OK || strcmp(from, to) == 0)
        return status;
    size_t from_bytes = strlen(from);
    if (from_bytes == 0 || (strncmp(from, to, from_bytes) == 0 && to[from_bytes] == '/'))
        return moved.kind == VFS_KIND_FILE ? VFS_ERROR_NOT_FOLDER : VFS_ERROR_BAD_PATH;
    VfsStat replaced;
    status = look(layer, to, &replaced);
    if (status != VFS_OK)
        return status;
    if (replaced.kind == VFS_KIND_FOLDER || (replaced.kind && moved.kind == VFS_KIND_FOLDER))
        return VFS_ERROR_EXISTS;
    status = add_folders_above(layer, to);
    if (status != VFS_OK)
        return status;
    return run(layer,
               "UPDATE OR REPLACE entries SET path = ?2 || substr(path, length(?1) + 1) "
               "WHERE path = ?1 OR " IS_UNDER,
               from, to);
}

static VfsStatus sqlite_rename(VfsLayer *layer, const char *from, const char *to)
{
    VfsStatus status = begin(layer);
    if (status == VFS_OK)
        status = move(layer, from, to);
    return finish(layer, status);
}

/* ---- Files ---- */

/* VFS_WRITES_IN_ORDER makes `offset` the size so far. */
static VfsStatus sqlite_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    OpenFile *state = file->state;
    if (size == 0)
        return VFS_OK;
    uint8_t *bytes =
        file->host->reserve(file->host, state->bytes, &state->capacity, state->size + size, 1);
    if (!bytes)
        return VFS_ERROR_NO_MEMORY;
    memcpy(bytes + offset, buffer, size);
    state->bytes = bytes;
    state->size += size;
    return VFS_OK;
}

static VfsStatus load(VfsHandle *file, const char *path)
{
    sqlite3_stmt *row = NULL;
    VfsStatus status =
        prepare(file->layer, "SELECT content FROM entries WHERE path = ?1", path, &row);
    if (status == VFS_OK)
        status = next_row(file->layer, row);
    if (status == VFS_OK && sqlite3_column_type(row, 0) == SQLITE_NULL)
        status = VFS_ERROR_IS_FOLDER;
    if (status == VFS_OK) {
        const void *content = sqlite3_column_blob(row, 0);
        status = sqlite_write(file, 0, content, (size_t)sqlite3_column_bytes(row, 0));
    }
    sqlite3_finalize(row);
    return status;
}

/* Asked at the open, to fail early, and again at the commit, where it counts. */
static VfsStatus check_replaceable(const VfsHandle *file, uint64_t *version)
{
    VfsStat old;
    VfsStatus status = look(file->layer, ((const OpenFile *)file->state)->path, &old);
    *version = old.version;
    if (old.kind == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    if (old.kind && (file->mode & VFS_CREATE_ONLY))
        return VFS_ERROR_EXISTS;
    return status;
}

static VfsStatus sqlite_open(VfsHandle *file, const char *path)
{
    OpenFile *state = file->state;
    if (file->mode == VFS_READ)
        return load(file, path);
    (void)snprintf(state->path, sizeof state->path, "%s", path);
    return check_replaceable(file, &state->old_version);
}

static VfsStatus sqlite_size(VfsHandle *file, uint64_t *out)
{
    *out = ((const OpenFile *)file->state)->size;
    return VFS_OK;
}

static VfsStatus sqlite_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    const OpenFile *state = file->state;
    *got = vfs_part_size(state->size, offset, size);
    if (*got > 0)
        memcpy(buffer, state->bytes + offset, *got);
    return VFS_OK;
}

static VfsStatus store(const VfsLayer *layer, const OpenFile *state)
{
    sqlite3_stmt *insert = NULL;
    VfsStatus status = prepare(layer, "REPLACE INTO entries (path, content) VALUES (?1, ?2)",
                               state->path, &insert);
    const void *bytes = state->size > 0 ? (const void *)state->bytes : ""; /* NULL is a folder */
    if (status == VFS_OK)
        status = check(layer, sqlite3_bind_blob64(insert, 2, bytes, state->size, SQLITE_STATIC));
    if (status == VFS_OK)
        status = check(layer, sqlite3_step(insert));
    sqlite3_finalize(insert);
    return status;
}

static VfsStatus sqlite_commit(VfsHandle *file)
{
    const OpenFile *state = file->state;
    uint64_t version = 0;
    VfsStatus status = begin(file->layer);
    if (status == VFS_OK)
        status = check_replaceable(file, &version);
    if (status == VFS_OK && (file->mode & VFS_IF_UNCHANGED) && version != state->old_version)
        status = VFS_ERROR_BUSY;
    if (status == VFS_OK)
        status = add_folders_above(file->layer, state->path);
    if (status == VFS_OK)
        status = store(file->layer, state);
    return finish(file->layer, status);
}

static void sqlite_close(VfsHandle *file)
{
    file->host->release(file->host, ((OpenFile *)file->state)->bytes);
}

/* ---- The database ---- */

/* Only a mount that writes is started on a file that is not there. */
static VfsStatus make_folder_of_file(const VfsLayer *layer, VfsLayer *host_files)
{
    const char *slash = strrchr(layer->location, '/');
    if (!slash || slash == layer->location)
        return VFS_OK;
    char folder[VFS_MAX_PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - layer->location), layer->location);
    return layer->host->make_folder(host_files, folder);
}

/* Another program's database is left as it is. */
static VfsStatus set_up_if_empty(const VfsLayer *layer)
{
    sqlite3_stmt *tables = NULL;
    VfsStatus status = prepare(layer, "SELECT 1 FROM sqlite_master", NULL, &tables);
    if (status == VFS_OK)
        status = next_row(layer, tables);
    sqlite3_finalize(tables);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    status = begin(layer);
    if (status == VFS_OK)
        status = run(layer, SCHEMA, NULL, NULL);
    if (status == VFS_OK)
        status = add_folder(layer, "", VFS_ERROR_DAMAGED);
    return finish(layer, status);
}

static VfsStatus sqlite_create(VfsLayer *layer)
{
    Database *database = layer->state;
    if (!layer->location)
        return vfs_fail(layer->host, VFS_ERROR_CONFIG, "sqlite needs a mount that names its file");
    layer->takes_host_paths = layer->location[0] == '\0';
    VfsStatus status = layer->host->open_location(layer->host, NULL, ".", &database->host_files);
    if (status != VFS_OK || layer->takes_host_paths)
        return status;
    status = make_folder_of_file(layer, database->host_files);
    if (status == VFS_OK)
        status = check(layer, sqlite3_open(layer->location, &database->connection));
    if (status == VFS_OK)
        status = check(layer, sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS));
    if (status == VFS_OK)
        status = set_up_if_empty(layer);
    VfsStat root;
    return status == VFS_OK ? stat_entry(layer, "", &root) : status;
}

static void sqlite_destroy(VfsLayer *layer)
{
    const Database *database = layer->state;
    sqlite3_close(database->connection);
    layer->host->release_layer(database->host_files);
}

/* With no `threading`, the core makes one call at a time, so transactions never overlap. */
static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "sqlite",
    .summary = "a tree of files in a SQLite database",
    .roles = VFS_ROLE_SOURCE,
    .flags = VFS_WRITES_IN_ORDER,
    .layer_bytes = sizeof(Database),
    .handle_bytes = sizeof(OpenFile),
    .create = sqlite_create,
    .destroy = sqlite_destroy,
    .open = sqlite_open,
    .size = sqlite_size,
    .read = sqlite_read,
    .write = sqlite_write,
    .commit = sqlite_commit,
    .close = sqlite_close,
    .stat = sqlite_stat,
    .list = sqlite_list,
    .make_folder = sqlite_make_folder,
    .remove = sqlite_remove,
    .rename = sqlite_rename,
    .claim = sqlite_claim,
};

static VfsStatus start(VfsPlugin *plugin)
{
    return plugin->host->add_device(plugin, &device);
}

VFS_PLUGIN(sqlite, start)
