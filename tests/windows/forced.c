/* What Wine never does by itself. Each test makes a call of the disk plugin answer as Windows does.
 */
#include "../plugins/idtech_builder.h"
#include "windows_test.h"

typedef void AnyFunction(void);

/* Points the plugin's import of `name` at `stand_in`, for as long as the plugin is loaded. */
static void force(const char *name, AnyFunction *stand_in)
{
    char *base = (char *)GetModuleHandleW(L"disk.vfs.dll");
    CHECK(base);
    const IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)(void *)base)->e_lfanew);
    DWORD imports =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(base + imports); library->Name; library++) {
        const IMAGE_THUNK_DATA *names = (void *)(base + library->OriginalFirstThunk);
        AnyFunction **slots = (void *)(base + library->FirstThunk);
        for (size_t i = 0; names[i].u1.AddressOfData; i++) {
            const char *imported = base + names[i].u1.AddressOfData + sizeof(WORD);
            if (IMAGE_SNAP_BY_ORDINAL(names[i].u1.Ordinal) || strcmp(imported, name) != 0)
                continue;
            DWORD protection = 0;
            CHECK(VirtualProtect(&slots[i], sizeof *slots, PAGE_READWRITE, &protection));
            slots[i] = stand_in;
            return;
        }
    }
    test_fail(__FILE__, __LINE__, "the plugin does not import %s", name);
}

#define FORCE(name, stand_in) force(#name, (AnyFunction *)(stand_in))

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
