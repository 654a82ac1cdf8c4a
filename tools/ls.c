#include "tool.h"
#include "vfs_bytes.h"
#include "vfs_pak.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ID_DIGITS (2 * sizeof(VfsContentId))

typedef struct Lister {
    const Invocation *call;
    bool shows_sizes;
    bool shows_ids;
    bool is_json;
    bool has_failed;
} Lister;

static bool find_size(Lister *lister, const char *path, uint64_t *out)
{
    VfsStat stat;
    VfsStatus status = vfs_stat(lister->call->vfs, lister->call->devices, path, &stat);
    if (exit_status_of(status) != EXIT_SUCCESS) {
        lister->has_failed = true;
        return false;
    }
    *out = stat.size;
    return true;
}

static void print_size(Lister *lister, const char *path, VfsKind kind)
{
    uint64_t size = 0;
    if (kind != VFS_KIND_FILE)
        printf("%12s  ", "-");
    else if (find_size(lister, path, &size))
        printf("%12" PRIu64 "  ", size);
    else
        printf("%12s  ", "?");
}

static bool find_id(Lister *lister, const char *path, char out[ID_DIGITS + 1])
{
    VfsContentId id;
    VfsStatus status = vfs_content_id(lister->call->vfs, lister->call->devices, path, &id);
    if (exit_status_of(status) != EXIT_SUCCESS) {
        lister->has_failed = true;
        return false;
    }
    vfs_to_hex(id.bytes, sizeof id.bytes, out);
    return true;
}

static void print_id(Lister *lister, const char *path, VfsKind kind)
{
    char id[ID_DIGITS + 1] = "-";
    if (kind == VFS_KIND_FILE && !find_id(lister, path, id))
        id[0] = '?';
    printf("%-*s  ", (int)ID_DIGITS, id);
}

static void print_json_entry(Lister *lister, const char *path, VfsKind kind)
{
    uint64_t size = 0;
    bool has_size = kind == VFS_KIND_FILE && find_size(lister, path, &size);
    char id[ID_DIGITS + 1];
    bool has_id = kind == VFS_KIND_FILE && lister->shows_ids && find_id(lister, path, id);
    json_open(NULL, '{');
    json_text("path", path_as_shown(lister->call, path));
    json_kind(kind);
    if (has_size)
        json_number("size", size);
    if (has_id)
        json_text("id", id);
    json_close('}');
}

static void print_entry(Lister *lister, const char *path, const char *shown, VfsKind kind)
{
    if (lister->is_json) {
        print_json_entry(lister, path, kind);
        return;
    }
    if (lister->shows_ids)
        print_id(lister, path, kind);
    if (lister->shows_sizes)
        print_size(lister, path, kind);
    print_text(stdout, shown);
    puts(kind == VFS_KIND_FOLDER ? "/" : "");
}

static VfsStatus print_path(void *context, const char *path, VfsKind kind)
{
    Lister *lister = context;
    print_entry(lister, path, path_as_shown(lister->call, path), kind);
    return VFS_OK;
}

static VfsStatus print_folder(Lister *lister, const char *folder)
{
    VfsListing listing;
    VfsStatus status = vfs_list(lister->call->vfs, lister->call->devices, folder, &listing);
    bool needs_slash = folder[0] != '\0' && folder[strlen(folder) - 1] != '/';
    for (size_t i = 0; i < listing.count; i++) {
        const VfsEntry *entry = &listing.entries[i];
        char path[2 * VFS_MAX_PATH_BYTES];
        (void)snprintf(path, sizeof path, "%s%s%s", folder, needs_slash ? "/" : "", entry->name);
        print_entry(lister, path, entry->name, entry->kind);
    }
    if (status == VFS_OK && listing.count == 0 && folder[0] == '\0')
        note_if_nothing_is_mounted(lister->call);
    vfs_listing_free(&listing);
    return status;
}

static VfsStatus print_matches(Lister *lister, const char *pattern)
{
    VfsListing matches;
    VfsStatus status = vfs_glob(lister->call->vfs, lister->call->devices, pattern, &matches);
    for (size_t i = 0; i < matches.count; i++)
        print_path(lister, matches.entries[i].name, matches.entries[i].kind);
    if (status == VFS_OK && matches.count == 0)
        lister->has_failed = complain(EXIT_FAILURE, "nothing matches %s", pattern);
    vfs_listing_free(&matches);
    return status;
}

static VfsStatus list(Lister *lister, const char *path)
{
    const Invocation *call = lister->call;
    VfsStat stat;
    VfsStatus status = vfs_stat(call->vfs, call->devices, path, &stat);
    if (status == VFS_ERROR_NOT_FOUND && is_pattern(path))
        return print_matches(lister, path);
    if (status != VFS_OK)
        return status;
    if (stat.kind == VFS_KIND_FILE)
        return print_path(lister, path, stat.kind);
    if (option_given(call, OPTION_RECURSIVE))
        return vfs_walk(call->vfs, call->devices, path, print_path, lister);
    return print_folder(lister, path);
}

static int run(const Invocation *call)
{
    if (call->operand_count > 1)
        return complain(EXIT_WRONG_CALL, "ls takes one PATH, which may follow an archive's file");
    Lister lister = {.call = call,
                     .shows_sizes = option_given(call, OPTION_LONG),
                     .shows_ids = option_given(call, OPTION_ID),
                     .is_json = option_given(call, OPTION_JSON)};
    const char *typed = call->operand_count > 0 ? call->operands[0] : "";
    if (call->lone_patch)
        return list_lone_patch(call, typed);
    char scratch[MESSAGE_BYTES];
    if (lister.is_json)
        json_open(NULL, '[');
    VfsStatus status = list(&lister, path_in_stack(call, typed, scratch));
    if (lister.is_json)
        json_close(']');
    int exit_status = exit_status_of(status);
    if (status != VFS_OK)
        note_if_nothing_is_mounted(call);
    return lister.has_failed ? EXIT_FAILURE : exit_status;
}

static bool names_archive(const Invocation *call)
{
    return call->operand_count > 1 ? names_host_file(call) : names_file_outside_tree(call);
}

const Command ls_command = {
    .name = "ls",
    .operands = "[-rl] [ARCHIVE] [PATH]",
    .summary = "list a folder, a pattern's matches or a patch",
    .most_operands = 2,
    .options = OPTION_BIT(OPTION_RECURSIVE) | OPTION_BIT(OPTION_LONG) | OPTION_BIT(OPTION_ID) |
               OPTION_BIT(OPTION_JSON),
    .names_archive = names_archive,
    .takes_lone_patch = true,
    .run = run,
};
