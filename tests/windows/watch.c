#include "forcing.h"

static VfsWatch *watch_of(Vfs *vfs, const char *devices)
{
    VfsWatch *watch = NULL;
    OK(vfs_watch(vfs, devices, &watch));
    return watch;
}

/* Events take a moment, so this polls until it has seen `last`. Gives " changed -gone ". */
static const char *changes_until(VfsWatch *watch, const char *last)
{
    const char *all = " ";
    for (int waited_ms = 0; !strstr(all, text(" %s ", last)); waited_ms += 5) {
        VfsListing listing;
        if (waited_ms > PATIENCE_MS)
            test_fail(__FILE__, __LINE__, "%s is not among \"%s\"", last, all);
        Sleep(5);
        OK(vfs_watch_poll(watch, &listing));
        for (size_t i = 0; i < listing.count; i++)
            all = text("%s%s%s ", all, listing.entries[i].kind == VFS_KIND_DELETED ? "-" : "",
                       listing.entries[i].name);
        vfs_listing_free(&listing);
    }
    return all;
}

TEST(files_and_folders_that_come_change_move_and_go_are_reported)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    put_text("root/Folder/File", "edited");
    CHECK_TEXT(changes_until(watch, "Folder/File"), " Folder/File ");
    put_text("root/new/deep/\u00E9", "");
    CHECK_MENTIONS(changes_until(watch, "new/deep/\u00E9"), " new | new/deep ");
    CHECK(rename("root/new/deep", "elsewhere") == 0);
    CHECK_MENTIONS(changes_until(watch, "-new/deep/\u00E9"), " -new/deep ");
    OK(vfs_rename(vfs, "disk", "Folder/File", "Folder/FILE"));
    changes_until(watch, "-Folder/File");
    OK(vfs_remove(vfs, "disk", "Folder/FILE"));
    changes_until(watch, "-Folder/FILE");
}

TEST(a_save_is_a_change_and_no_deletion_also_while_a_reader_has_the_file)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    VfsFile *reader = NULL;
    OK(vfs_open(vfs, "disk", "Folder/File", VFS_READ, &reader));
    OK(save(vfs, "disk", "Folder/File", "saved"));
    put_text("root/last", "");
    const char *changes = changes_until(watch, "last");
    CHECK(strstr(changes, " Folder/File ") && !strchr(changes, '-'));
}

TEST(a_file_is_reported_once_its_writer_has_closed_it)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    FILE *file = fopen("root/slow", "wb");
    CHECK(file && fputs("half", file) >= 0 && fflush(file) == 0);
    put_text("root/later", "");
    CHECK(!strstr(changes_until(watch, "later"), "slow"));
    CHECK(fclose(file) == 0);
    changes_until(watch, "slow");
}

static int exclusive_opens;
static int opens_without_oplock;

static HANDLE WINAPI count_exclusive_opens(const wchar_t *path, DWORD access, DWORD sharing,
                                           SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                           HANDLE model)
{
    if (!(sharing & FILE_SHARE_WRITE)) {
        exclusive_opens++;
        opens_without_oplock += !(flags & FILE_FLAG_OPEN_REQUIRING_OPLOCK);
    }
    return CreateFileW(path, access, sharing, rights, action, flags, model);
}

TEST(a_watch_asks_windows_to_make_a_writer_wait_and_not_fail)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    FORCE(CreateFileW, count_exclusive_opens);
    put_text("root/Folder/File", "edited");
    changes_until(watch, "Folder/File");
    CHECK(exclusive_opens > 0);
    CHECK_EQUAL(opens_without_oplock, 0);
}

static BOOL WINAPI refuse_oplocks(void)
{
    SetLastError(ERROR_NOT_SUPPORTED);
    return FALSE;
}

static int admitted_writers;
static int refused_writers;

/* During each open of the file, a writer that shares nothing comes at the worst moment. */
static HANDLE WINAPI open_beside_a_writer(const wchar_t *path, DWORD access, DWORD sharing,
                                          SECURITY_ATTRIBUTES *rights, DWORD action, DWORD flags,
                                          HANDLE model)
{
    HANDLE file = CreateFileW(path, access, sharing, rights, action, flags, model);
    if ((intptr_t)file == -1 || !wcsstr(path, L"Folder\\File"))
        return file;
    HANDLE writer = CreateFileW(path, GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if ((intptr_t)writer == -1)
        refused_writers++;
    else
        admitted_writers += CloseHandle(writer);
    return file;
}

TEST(a_watch_refuses_no_writer_on_a_drive_without_oplocks)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    FORCE(DeviceIoControl, refuse_oplocks);
    FORCE(CreateFileW, open_beside_a_writer);
    put_text("root/Folder/File", "edited");
    changes_until(watch, "Folder/File");
    CHECK(admitted_writers > 0);
    CHECK_EQUAL(refused_writers, 0);
}

TEST(a_change_of_attributes_is_not_reported)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    CHECK(SetFileAttributesW(wide_path("root/Folder/File"), FILE_ATTRIBUTE_NORMAL));
    put_text("root/last", "");
    CHECK_TEXT(changes_until(watch, "last"), " last ");
}

static BOOL WINAPI give_no_events(void)
{
    SetLastError(ERROR_INVALID_FUNCTION);
    return FALSE;
}

TEST(a_file_system_that_gives_no_events_is_polled)
{
    Vfs *vfs = start_disk();
    FORCE(ReadDirectoryChangesW, give_no_events);
    VfsWatch *watch = watch_of(vfs, "disk");
    put_text("root/Folder/File", "edited by hand");
    changes_until(watch, "Folder/File");
    put_text("root/new/deep/file", "");
    changes_until(watch, "new/deep/file");
    remove_tree("root/Folder");
    changes_until(watch, "-Folder/File");
}

TEST(a_watched_folder_may_be_missing_replaced_and_removed)
{
    Vfs *vfs = start("[device disk]\nroot = not/yet\n");
    VfsWatch *watch = watch_of(vfs, "disk");
    put_text("not/yet/one", "");
    changes_until(watch, "one");
    put_text("next/two", "");
    CHECK(rename("not/yet", "old") == 0 && rename("next", "not/yet") == 0);
    changes_until(watch, "two");
    put_text("not/yet/three", "");
    changes_until(watch, "three");
    remove_tree("not");
    changes_until(watch, "-three");
}

TEST(more_events_than_the_buffer_holds_lose_no_change)
{
    Vfs *vfs = start_disk();
    VfsWatch *watch = watch_of(vfs, "disk");
    for (int i = 0; i < 300; i++)
        put_text(text("root/Folder/%0200d", i), "");
    CHECK(remove("root/Folder/File") == 0);
    put_text("root/last", "");
    const char *changes = changes_until(watch, "last");
    CHECK_MENTIONS(changes, " -Folder/File ");
    for (int i = 0; i < 300; i++)
        CHECK(strstr(changes, text("/%0200d ", i)));
}

static DWORD WINAPI start_watch(void *context)
{
    void **slots = context;
    return (DWORD)vfs_watch(slots[0], "disk", (VfsWatch **)&slots[1]);
}

TEST(a_watch_outlives_the_thread_that_started_it)
{
    void *slots[] = {start_disk(), NULL};
    HANDLE thread = CreateThread(NULL, 0, start_watch, slots, 0, NULL);
    CHECK(WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && slots[1]);
    put_text("root/new", "");
    changes_until(slots[1], "new");
}

static void check_remount(const char *source)
{
    Vfs *vfs = start_disk();
    OK(pack(vfs, "root", "paks/a.vfs", NULL));
    OK(vfs_mount(vfs, source, NULL, NULL));
    VfsWatch *watch = watch_of(vfs, "tree");
    put_text("root/Folder/File", "repacked");
    OK(pack(vfs, "root", "paks/a.vfs", NULL));
    changes_until(watch, "Folder/File");
    CHECK_TEXT(load(vfs, "tree", "Folder/File"), "repacked");
}

TEST(a_pak_mounted_by_a_pattern_is_replaced_and_mounted_again)
{
    check_remount("paks\\*.vfs");
}

TEST(a_pak_mounted_by_name_is_replaced_and_mounted_again)
{
    check_remount("paks\\a.vfs");
}
