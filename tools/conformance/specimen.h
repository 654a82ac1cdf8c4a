/* A copy of the file that a layer reads, which the rules of formats serve to its device, whole or
 * spoilt. */
#ifndef VFS_SPECIMEN_H
#define VFS_SPECIMEN_H

#include "trial.h"

#define SPECIMEN "test-device-file"
#define HEAD_BYTES 512

/* What the source SPECIMEN gives under any name, and what has been read of it. */
typedef struct Served {
    Span content;
    VfsExtent watched;
    _Atomic uint64_t read_bytes;
    _Atomic uint64_t watched_read_bytes;
    atomic_long fault_countdown;
} Served;

extern Served served;

/* One layer's device, and a copy of the file that it reads. */
struct Specimen {
    VfsFileDevice device;
    bool is_archive;
    uint8_t *bytes;
    size_t size;
};

/* Mounts the first `size` bytes. VFS_ERROR_UNSUPPORTED if the device is no archive. */
VfsStatus mount_specimen(const Trial *trial, const Specimen *specimen, size_t size, VfsLayer **out);
/* The same, but NULL for any failure. */
VfsLayer *open_specimen(const Trial *trial, const Specimen *specimen, size_t size);
/* Reads into the trial's buffer. */
VfsStatus read_start(const Trial *trial, VfsLayer *layer, const char *path, size_t size,
                     size_t *got);

#endif
