/* What Wine never does by itself. Each test makes a call of the disk plugin answer as Windows does.
 */
#include "../plugins/idtech_builder.h"
#include "forcing.h"

static DWORD forced_error;

static BOOL refuse(void)
{
    SetLastError(forced_error);
    return FALSE;
}

static HANDLE WINAPI refuse_new_files(const wchar_t *path, DWORD access, DWORD sharing,
                                      SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                      HANDLE model)
{
    if (action != CREATE_NEW)
        return CreateFileW(path, access, sharing, rights, action, flags, model);
    refuse();
    return INVALID_HANDLE_VALUE; /* NOLINT(performance-no-int-to-ptr) */
}

static BOOL WINAPI refuse_new_folders(const wchar_t *path, SECURITY_ATTRIBUTES *rights)
{
    (void)path, (void)rights;
    return refuse();
}

static BOOL WINAPI refuse_renames(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *request,
                                  DWORD size)
{
    if (kind == FileRenameInfo || kind == FileRenameInfoEx)
        return refuse();
    return SetFileInformationByHandle(file, kind, request, size);
}

TEST(controlled_folder_access_is_named_and_is_never_not_found)
{
    Vfs *vfs = start_disk();
    forced_error = ERROR_FILE_NOT_FOUND;
    FORCE(CreateFileW, refuse_new_files);
    FORCE(CreateDirectoryW, refuse_new_folders);
    FAILS(save(vfs, "disk", "Folder/File", "new"), DENIED, "Controlled Folder Access");
    FAILS(save(vfs, "disk", "saves/slot", "new"), DENIED, "Controlled Folder Access");
    FAILS(vfs_make_folder(vfs, "disk", "saves"), DENIED, "Controlled Folder Access");
    CHECK_TEXT(load(vfs, "disk", "Folder/File"), "inside");
}

static HANDLE WINAPI protect_upper(const wchar_t *path, DWORD access, DWORD sharing,
                                   SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                   HANDLE model)
{
    if (wcsstr(path, L"\\upper\\"))
        return refuse_new_files(path, access, sharing, rights, action, flags, model);
    return CreateFileW(path, access, sharing, rights, action, flags, model);
}

TEST(a_save_that_is_refused_does_not_go_to_a_lower_mount)
{
    Vfs *vfs = start_disk();
    CHECK(put_folder("upper"));
    OK(vfs_mount(vfs, "root", &(VfsMountOptions){.writable = true}, NULL));
    OK(vfs_mount(vfs, "upper", &(VfsMountOptions){.writable = true}, NULL));
    forced_error = ERROR_FILE_NOT_FOUND;
    FORCE(CreateFileW, protect_upper);
    FAILS(save(vfs, "tree", "slot", "new"), DENIED, "Controlled Folder Access");
    CHECK_TEXT(names_in("root"), "Folder\n");
}

TEST(a_name_that_a_share_refuses_is_named)
{
    Vfs *vfs = start_disk();
    forced_error = ERROR_INVALID_NAME;
    FORCE(SetFileInformationByHandle, refuse_renames);
    FORCE(CreateDirectoryW, refuse_new_folders);
    FAILS(save(vfs, "disk", "odd", "new"), BAD_PATH, "refuses the name \"odd\"");
    FAILS(vfs_make_folder(vfs, "disk", "odd"), BAD_PATH, "refuses the name \"odd\"");
    FAILS(vfs_rename(vfs, "disk", "Folder/File", "odd"), BAD_PATH, "refuses the name \"odd\"");
    CHECK_TEXT(names_in("root"), "Folder\n");
}

static BOOL WINAPI refuse_cuts(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *request,
                               DWORD size)
{
    return kind == FileEndOfFileInfo ? refuse()
                                     : SetFileInformationByHandle(file, kind, request, size);
}

TEST(a_discarded_append_to_a_mapped_file_is_taken_back)
{
    Vfs *vfs = start_disk();
    VfsFile *reader = NULL;
    VfsFile *appender = NULL;
    const void *mapped = NULL;
    size_t size = 0;
    forced_error = ERROR_USER_MAPPED_FILE;
    FORCE(SetFileInformationByHandle, refuse_cuts);
    OK(vfs_open(vfs, "disk", "Folder/File", VFS_APPEND, &appender));
    OK(vfs_open(vfs, "disk", "Folder/File", VFS_READ, &reader));
    OK(vfs_map(reader, &mapped, &size));
    OK(vfs_write(appender, scratch(100000), 100000));
    vfs_discard(appender);
    CHECK_EQUAL(get_bytes("root/Folder/File").size, 6);
    CHECK_TEXT(load(vfs, "disk", "Folder/File"), "inside");
    CHECK(size == 6 && memcmp(mapped, "inside", size) == 0);
    CHECK_TEXT(list(vfs, "disk", "Folder"), "File");
}

/* Within one tick of FAT's clock, for files that have the same place in their folder. */
static BOOL WINAPI describe_as_fat(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *out,
                                   DWORD size)
{
    BOOL result = GetFileInformationByHandleEx(file, kind, out, size);
    if (kind == FileIdInfo)
        memset(out, 1, size);
    if (kind == FileBasicInfo) {
        FILE_BASIC_INFO *basic = out;
        basic->ChangeTime.QuadPart = 0;
        basic->LastWriteTime.QuadPart = 133000000000000000;
    }
    return result;
}

TEST(on_fat_a_checked_save_notices_a_replacement_of_the_same_size)
{
    Vfs *vfs = start_disk();
    VfsFile *checked = NULL;
    FORCE(GetFileInformationByHandleEx, describe_as_fat);
    OK(vfs_open(vfs, "disk", "Folder/File", VFS_WRITE | VFS_IF_UNCHANGED, &checked));
    OK(save(vfs, "disk", "Folder/File", "theirs"));
    FAILS(vfs_close(checked), BUSY, "another writer");
    CHECK_TEXT(load(vfs, "disk", "Folder/File"), "theirs");
    OK(vfs_open(vfs, "disk", "Folder/File", VFS_WRITE | VFS_IF_UNCHANGED, &checked));
    OK(vfs_close(checked));
}

/* NOLINTBEGIN(readability-non-const-parameter): Windows sets the type */
static BOOL WINAPI claim_posix_rename(HANDLE file, wchar_t *name, DWORD name_units, DWORD *serial,
                                      DWORD *max_units, DWORD *flags, wchar_t *system,
                                      DWORD system_units)
{
    BOOL result = GetVolumeInformationByHandleW(file, name, name_units, serial, max_units, flags,
                                                system, system_units);
    *flags |= 0x400; /* FILE_SUPPORTS_POSIX_UNLINK_RENAME */
    return result;
}
/* NOLINTEND(readability-non-const-parameter) */

TEST(a_file_that_a_crash_left_aside_is_found_whatever_the_volume_claims)
{
    Vfs *vfs = start_disk();
    VfsFile *file = NULL;
    FORCE(GetVolumeInformationByHandleW, claim_posix_rename);
    put_text("saves/.vfs-old-slot", "old");
    OK(vfs_set_option(vfs, "disk", "root", "saves"));
    CHECK_TEXT(load(vfs, "disk", "slot"), "old");
    FAILS(vfs_open(vfs, "disk", "slot", VFS_WRITE | VFS_CREATE_ONLY, &file), EXISTS, "");
    CHECK_TEXT(names_in("saves"), "slot\n");
}

static DWORD WINAPI hide_list(void)
{
    return ERROR_ACCESS_DENIED;
}

static bool was_made_protected;

static HANDLE WINAPI note_rights(const wchar_t *path, DWORD access, DWORD sharing,
                                 SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                 HANDLE model)
{
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD revision = 0;
    if (action == CREATE_NEW)
        was_made_protected =
            rights->lpSecurityDescriptor &&
            GetSecurityDescriptorControl(rights->lpSecurityDescriptor, &control, &revision) &&
            (control & SE_DACL_PROTECTED);
    return CreateFileW(path, access, sharing, rights, action, flags, model);
}

TEST(a_file_that_replaces_another_takes_no_rights_from_its_folder)
{
    Vfs *vfs = start_disk();
    FORCE(CreateFileW, note_rights);
    OK(save(vfs, "disk", "slot", "new"));
    CHECK(!was_made_protected);
    OK(save(vfs, "disk", "slot", "replaced"));
    CHECK(was_made_protected);
    FORCE(GetSecurityInfo, hide_list);
    OK(save(vfs, "disk", "slot", "replaced again"));
    CHECK(was_made_protected);
}

TEST(an_archive_that_is_overwritten_is_an_error_but_one_that_is_renamed_is_not)
{
    Vfs *vfs = start_disk();
    Bytes wad = idtech_archive(WAD, "a|b", false);
    Bytes other = idtech_archive(WAD, "c|a|b", false);
    put_bytes("game.wad", wad.data, wad.size);
    OK(vfs_load_plugin(vfs, "idtech"));
    OK(vfs_mount(vfs, "game.wad", NULL, NULL));
    OK(vfs_rename(vfs, "host", "game.wad", "moved.wad"));
    CHECK_TEXT(load(vfs, "tree", "a"), idtech_content(0));
    overwrite("moved.wad", other.data, other.size);
    CHECK_MENTIONS(load(vfs, "tree", "b"), "overwritten");
}

static bool is_marked = true;

static HANDLE WINAPI find_marked(const wchar_t *path, FINDEX_INFO_LEVELS level, void *out,
                                 FINDEX_SEARCH_OPS search, void *filter, DWORD flags)
{
    WIN32_FIND_DATAW *entry = out;
    HANDLE result = FindFirstFileExW(path, level, out, search, filter, flags);
    if ((intptr_t)result != -1 && is_marked && wcscmp(entry->cFileName, L"Folder") == 0)
        entry->dwFileAttributes |= FILE_ATTRIBUTE_READONLY;
    return result;
}

static BOOL WINAPI set_mark(const wchar_t *path, DWORD flags)
{
    (void)path;
    is_marked = flags & FILE_ATTRIBUTE_READONLY;
    return TRUE;
}

static BOOL WINAPI keep_marked(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *request,
                               DWORD size)
{
    return is_marked ? refuse() : SetFileInformationByHandle(file, kind, request, size);
}

TEST(a_folder_marked_read_only_is_removed_or_else_keeps_its_mark)
{
    Vfs *vfs = start_disk();
    forced_error = ERROR_ACCESS_DENIED;
    FORCE(FindFirstFileExW, find_marked);
    FORCE(SetFileAttributesW, set_mark);
    FORCE(SetFileInformationByHandle, keep_marked);
    FAILS(vfs_remove(vfs, "disk", "Folder"), NOT_EMPTY, "");
    CHECK(is_marked);
    CHECK(remove("root/Folder/File") == 0);
    OK(vfs_remove(vfs, "disk", "Folder"));
    CHECK_TEXT(names_in("root"), "");
}

/* As in a Store package, whose new files lie in "package" but are seen in "root". */
static HANDLE WINAPI redirect(const wchar_t *path, DWORD access, DWORD sharing,
                              SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags, HANDLE model)
{
    if (wcscmp(path, wide_path("root/Folder/File")) == 0)
        path = wide_path("package/root/Folder/File");
    return CreateFileW(path, access, sharing, rights, action, flags, model);
}

TEST(a_file_that_windows_redirects_is_inside_but_a_link_to_such_a_place_leads_out)
{
    Vfs *vfs = start_disk();
    VfsFile *file = NULL;
    put_text("package/root/Folder/File", "redirected");
    put_folder_link("root/link", "package/root/Folder");
    FAILS(vfs_open(vfs, "disk", "link/File", VFS_READ, &file), BAD_PATH, "leads out");
    FORCE(CreateFileW, redirect);
    CHECK_TEXT(load(vfs, "disk", "Folder/File"), "redirected");
}
