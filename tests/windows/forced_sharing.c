/* Files that something else has open: a scanner, a mapping, or a program that has deleted them. */
#include "forcing.h"

static int refusals_left;

static HANDLE WINAPI open_after_scanner(const wchar_t *path, DWORD access, DWORD sharing,
                                        SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                        HANDLE model)
{
    if (access != GENERIC_READ || refusals_left-- <= 0)
        return CreateFileW(path, access, sharing, rights, action, flags, model);
    SetLastError(ERROR_SHARING_VIOLATION);
    return INVALID_HANDLE_VALUE; /* NOLINT(performance-no-int-to-ptr) */
}

TEST(a_read_waits_for_a_scanner)
{
    Vfs *vfs = start_disk();
    VfsFile *file = NULL;
    FORCE(CreateFileW, open_after_scanner);
    refusals_left = 3;
    CHECK_TEXT(load(vfs, "disk", "Folder/File"), "inside");
    refusals_left = INT_MAX;
    FAILS(vfs_open(vfs, "disk", "Folder/File", VFS_READ, &file), BUSY, "another program");
}

static BOOL WINAPI rename_after_scanner(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *request,
                                        DWORD size)
{
    if (kind != FileRenameInfo || refusals_left-- <= 0)
        return SetFileInformationByHandle(file, kind, request, size);
    SetLastError(ERROR_ACCESS_DENIED);
    return FALSE;
}

TEST(renaming_a_folder_waits_for_a_scanner_inside)
{
    Vfs *vfs = start_disk();
    FORCE(SetFileInformationByHandle, rename_after_scanner);
    refusals_left = 3;
    OK(vfs_rename(vfs, "disk", "Folder", "Moved"));
    refusals_left = INT_MAX;
    FAILS(vfs_rename(vfs, "disk", "Moved", "Folder"), BUSY, "another program");
    FAILS(vfs_rename(vfs, "disk", "Moved/File", "File"), DENIED, "");
    CHECK_TEXT(load(vfs, "disk", "Moved/File"), "inside");
}

static VfsFile *open_mapped(Vfs *vfs, const char *path)
{
    VfsFile *file = NULL;
    const void *mapped = NULL;
    size_t size = 0;
    OK(vfs_open(vfs, "disk", path, VFS_READ, &file));
    OK(vfs_map(file, &mapped, &size));
    return file;
}

TEST(a_mapped_file_that_is_replaced_or_removed_leaves_the_drive_with_its_last_reader)
{
    Vfs *vfs = start_disk();
    VfsFile *first = open_mapped(vfs, "Folder/File");
    OK(save(vfs, "disk", "Folder/File", "second"));
    VfsFile *second = open_mapped(vfs, "Folder/File");
    OK(vfs_remove(vfs, "disk", "Folder/File"));
    OK(vfs_close(first));
    OK(vfs_close(second));
    CHECK_TEXT(names_in("root/Folder"), "");
}

static DWORD kernel_status;

static HANDLE WINAPI fail_in_kernel(const wchar_t *path, DWORD access, DWORD sharing,
                                    SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                    HANDLE model)
{
    typedef DWORD WINAPI Translation(DWORD status);
    if (!wcsstr(path, L"\\upper\\Folder\\File"))
        return CreateFileW(path, access, sharing, rights, action, flags, model);
    /* That also keeps the status for the thread. */
    AnyFunction *translate =
        (AnyFunction *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlNtStatusToDosError");
    (void)((Translation *)translate)(kernel_status);
    SetLastError(ERROR_ACCESS_DENIED);
    return INVALID_HANDLE_VALUE; /* NOLINT(performance-no-int-to-ptr) */
}

TEST(a_file_that_awaits_its_deletion_is_absent_and_one_that_is_denied_is_not)
{
    Vfs *vfs = start_disk();
    VfsFile *file = NULL;
    put_text("upper/Folder/File", "deleted");
    OK(vfs_mount(vfs, "root", NULL, NULL));
    OK(vfs_mount(vfs, "upper", NULL, NULL));
    FORCE(CreateFileW, fail_in_kernel);
    kernel_status = 0xC0000022; /* STATUS_ACCESS_DENIED */
    FAILS(vfs_open(vfs, "tree", "Folder/File", VFS_READ, &file), DENIED, "");
    kernel_status = 0xC0000056; /* STATUS_DELETE_PENDING */
    CHECK_TEXT(load(vfs, "tree", "Folder/File"), "inside");
}
