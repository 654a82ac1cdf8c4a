/* Opening files that exist, reading them, and their attributes. */
#include "windows_disk.h"

static uint64_t nanoseconds(int64_t file_time)
{
    return file_time ? vfs_file_time_to_ns(file_time) : 0;
}

int64_t kernel_tick(void)
{
    return (int64_t)GetTickCount64() * (NS_PER_SECOND / 1000);
}

/* ReFS needs all 128 bits of the newer call, which FAT and old servers lack. */
static uint64_t identity_of(HANDLE file)
{
    FILE_ID_INFO id;
    BY_HANDLE_FILE_INFORMATION old;
    uint64_t volume = 0;
    uint64_t number[2] = {0};
    if (GetFileInformationByHandleEx(file, FileIdInfo, &id, sizeof id)) {
        volume = id.VolumeSerialNumber;
        memcpy(number, &id.FileId, sizeof number);
    } else if (GetFileInformationByHandle(file, &old)) {
        volume = old.dwVolumeSerialNumber;
        number[0] = (uint64_t)old.nFileIndexHigh << 32 | old.nFileIndexLow;
    }
    if (number[0] == 0 && number[1] == 0)
        return 0;
    return vfs_hash_mix(vfs_hash_mix(vfs_hash_mix(1, volume), number[0]), number[1]);
}

/* Leaves out its identity. */
static DWORD measure(HANDLE file, Attributes *out)
{
    return error_unless(
        GetFileInformationByHandleEx(file, FileStandardInfo, &out->standard,
                                     sizeof out->standard) &&
        GetFileInformationByHandleEx(file, FileBasicInfo, &out->basic, sizeof out->basic));
}

static DWORD measure_unless_device(HANDLE file, Attributes *out)
{
    *out = (Attributes){.is_device = GetFileType(file) != FILE_TYPE_DISK};
    return out->is_device ? 0 : measure(file, out);
}

DWORD attributes_of(HANDLE file, Attributes *out)
{
    DWORD error = measure_unless_device(file, out);
    if (error == 0 && !out->is_device)
        out->identity = identity_of(file);
    return error;
}

/* The path is not kept. */
bool reader_is_unmoved(const VfsHandle *file)
{
    (void)file;
    return false;
}

Facts file_facts(const Attributes *attributes)
{
    return (Facts){.kind = attributes->is_device            ? VFS_KIND_UNUSABLE
                           : attributes->standard.Directory ? VFS_KIND_FOLDER
                                                            : VFS_KIND_FILE,
                   .permissions = attributes->basic.FileAttributes & FILE_ATTRIBUTE_READONLY,
                   .size = (uint64_t)attributes->standard.EndOfFile.QuadPart,
                   .modified_ns = nanoseconds(attributes->basic.LastWriteTime.QuadPart),
                   .changed_ns = nanoseconds(attributes->basic.ChangeTime.QuadPart)};
}

uint64_t file_identity(const Attributes *attributes)
{
    return attributes->identity;
}

bool descriptor_examine(HANDLE descriptor, Attributes *out)
{
    return attributes_of(descriptor, out) == 0;
}

VfsStatus file_attributes(VfsHandle *file, Attributes *out)
{
    const DiskFile *state = file->state;
    return host_error(file->layer->state, attributes_of(state->descriptor, out), NULL);
}

VfsStatus file_measure(VfsHandle *file, const char *path, Attributes *out)
{
    DiskFile *state = file->state;
    DWORD error = measure_unless_device(state->descriptor, out);
    if (error != 0)
        return host_error(file->layer->state, error, path);
    state->size = file_facts(out).size;
    return file_check_kind(file->layer->state, file_facts(out).kind);
}

VfsStatus reader_open(VfsHandle *file, const char *path, Attributes *out)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    /* Windows lets one thread at a time use a file that is not "overlapped". */
    DWORD error = path_open(disk, path, GENERIC_READ, FILE_FLAG_OVERLAPPED, &state->descriptor);
    return error ? host_error(disk, error, path) : file_measure(file, path, out);
}

VfsStatus reader_facts(VfsHandle *file, Facts *out)
{
    const DiskFile *state = file->state;
    Attributes attributes = {0};
    DWORD error = measure(state->descriptor, &attributes);
    *out = file_facts(&attributes);
    return host_error(file->layer->state, error, NULL);
}

static HANDLE event_borrow(Shared *shared)
{
    HANDLE event = NULL;
    for (size_t i = 0; i < SPARE_EVENT_COUNT && !event; i++)
        event = shared->spare_events[i] ? atomic_exchange(&shared->spare_events[i], NULL) : NULL;
    return event ? event : CreateEventW(NULL, TRUE, FALSE, NULL);
}

static void event_give_back(Shared *shared, HANDLE event)
{
    for (size_t i = 0; i < SPARE_EVENT_COUNT && event; i++)
        event = atomic_exchange(&shared->spare_events[i], event);
    descriptor_close(&event);
}

VfsStatus file_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const Disk *disk = file->layer->state;
    const DiskFile *state = file->state;
    size = vfs_part_size(size, 0, MAX_TRANSFER_BYTES);
    OVERLAPPED request = at_offset(offset);
    DWORD count = 0;
    DWORD error = error_unless((request.hEvent = event_borrow(disk->shared)) != NULL &&
                               ReadFile(state->descriptor, buffer, (DWORD)size, NULL, &request));
    if (error == 0 || error == ERROR_IO_PENDING)
        error = error_unless(GetOverlappedResult(state->descriptor, &request, &count, TRUE));
    event_give_back(disk->shared, request.hEvent);
    if (error != 0 && error != ERROR_HANDLE_EOF)
        return vfs_fail(file->host, VFS_ERROR_IO, "%s", vfs_windows_message(error).text);
    *got = count;
    return count > 0 ? VFS_OK : cut_short(file);
}

void disk_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    (void)file, (void)offset, (void)size; /* Windows takes such a hint only for a mapping */
}

VfsStatus file_map(VfsHandle *file)
{
    DiskFile *state = file->state;
    HANDLE section = CreateFileMappingW(state->descriptor, NULL, PAGE_READONLY,
                                        (DWORD)(state->size >> 32), (DWORD)state->size, NULL);
    void *made = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
    descriptor_close(&section);
    if (!made)
        return vfs_fail(file->host, VFS_ERROR_UNSUPPORTED, "the system cannot map the file");
    void *none = NULL;
    if (!atomic_compare_exchange_strong(&state->mapping, &none, made))
        UnmapViewOfFile(made);
    return VFS_OK;
}
