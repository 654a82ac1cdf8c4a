#include "http.h"

#define MOST_MEMORY_BYTES ((size_t)1 << 20)

static int move_to_file(Spool *spool)
{
    int error = vfs_temporary_open(NULL, &spool->file);
    if (error != 0)
        return error;
    spool->process = getpid();
    error = vfs_temporary_write(&spool->file, 0, spool->bytes, (size_t)spool->size);
    spool->host->release(spool->host, spool->bytes);
    spool->bytes = NULL;
    return error;
}

static int write_to_memory(Spool *spool, size_t offset, const void *bytes, size_t size)
{
    if (!VFS_RESERVE(spool->host, spool->bytes, spool->capacity, offset + size))
        return ENOMEM;
    if (offset > spool->size)
        memset(spool->bytes + spool->size, 0, offset - (size_t)spool->size);
    memcpy(spool->bytes + offset, bytes, size);
    return 0;
}

int spool_write(Spool *spool, uint64_t offset, const void *bytes, size_t size)
{
    int error = !spool->file.is_open && offset + size > MOST_MEMORY_BYTES ? move_to_file(spool) : 0;
    if (error == 0)
        error = spool->file.is_open ? vfs_temporary_write(&spool->file, offset, bytes, size)
                                    : write_to_memory(spool, (size_t)offset, bytes, size);
    if (error == 0 && offset + size > spool->size)
        spool->size = offset + size;
    return error;
}

int spool_read(const Spool *spool, uint64_t offset, void *buffer, size_t size)
{
    if (spool->file.is_open)
        return vfs_temporary_read(&spool->file, offset, buffer, size);
    if (size > 0)
        memcpy(buffer, spool->bytes + offset, size);
    return 0;
}

void spool_clear(Spool *spool)
{
    vfs_temporary_close(&spool->file);
    if (spool->bytes)
        spool->host->release(spool->host, spool->bytes);
    *spool = (Spool){.host = spool->host};
}

VfsStatus spool_report(const Spool *spool, int error)
{
    return vfs_temporary_report(spool->host, error);
}

static VfsStatus fetch(void *spool, uint64_t offset, void *buffer, size_t size)
{
    return spool_report(spool, spool_read(spool, offset, buffer, size));
}

XmlDocument spool_as_document(Spool *spool)
{
    return (XmlDocument){fetch, spool, spool->size};
}
