/* The extensions through which plugins serve zip archives: compression methods, and AES.
 *
 * An archive asks `host->find_offer` for them by name, so it links no library and
 * each stays optional. Any thread may call these, but one context, reader, deflater or cipher is
 * used by one thread at a time. Failures carry a message. Whatever fails to be made leaves nothing
 * to free, and whatever frees takes NULL. */
#ifndef VFS_METHOD_H
#define VFS_METHOD_H

#include "vfs_plugin.h"

#define VFS_METHOD_VERSION 1 /* of all the tables here */

/* Any device adds a method to zip by offering a VfsMethod under this name. `number` is the one in
 * the zip's headers, written as a plain decimal literal. */
#define VFS_ZIP_METHOD(number) "zip.method." #number

/* What the plugins of libvfs offer by name, for other formats to borrow.
 *
 *      extension                                  device   table        zip's method */
#define VFS_METHOD_DEFLATE "method.deflate"     /* gzip     VfsMethod    8 */
#define VFS_METHOD_DEFLATE64 "method.deflate64" /* gzip     VfsMethod    9 */
#define VFS_METHOD_BZIP2 "method.bzip2"         /* bzip2    VfsMethod    12 */
#define VFS_METHOD_LZMA "method.lzma"           /* lzma     VfsMethod    14 */
#define VFS_METHOD_ZSTD "method.zstd"           /* zstd     VfsMethod    93, once 20 */
#define VFS_METHOD_XZ "method.xz"               /* lzma     VfsMethod    95 */
#define VFS_CRC32_EXTENSION "crc32"             /* gzip     VfsCrc32 */
#define VFS_DEFLATING_EXTENSION "deflating"     /* gzip     VfsDeflating */
#define VFS_WINZIP_AES_EXTENSION "winzip-aes"   /* crypto   VfsWinzipAes 99 */

/* Fills all of `buffer`, or fails. */
typedef VfsStatus VfsFetchFunction(void *context, uint64_t offset, void *buffer, size_t size);
/* Takes the next bytes of the output. */
typedef VfsStatus VfsEmitFunction(void *context, const void *bytes, size_t size);

/* One entry's packed bytes. `fetch` is only asked for those from 0 up to `packed_bytes`. */
typedef struct VfsMethodInput {
    VfsFetchFunction *fetch;
    void *context;
    uint64_t packed_bytes;
    uint64_t raw_bytes;
} VfsMethodInput;

typedef struct VfsMethod VfsMethod;
typedef struct VfsMethodContext VfsMethodContext;
typedef struct VfsMethodReader VfsMethodReader;

/* A way to decompress an entry. Every slot is needed. The input may be anything: if it is cut
 * short, or holds more or less than `raw_bytes`, that is VFS_ERROR_DAMAGED. Packed bytes after the
 * data's end are ignored, and no packed bytes at all are an empty entry. Checking the CRC is left
 * to the caller. */
struct VfsMethod {
    uint32_t struct_size; /* sizeof(VfsMethod) */

    /* A context keeps its tables and buffers from one `decode` to the next, failed or not. */
    VfsStatus (*create)(const VfsMethod *method, const VfsHost *host, VfsMethodContext **out);
    void (*destroy)(VfsMethodContext *context);
    /* The quickest way to a whole entry. */
    VfsStatus (*decode)(VfsMethodContext *context, const void *packed, size_t packed_bytes,
                        void *raw, size_t raw_bytes);

    /* A reader's memory is bounded, whatever the sizes. `input` is copied; nothing is fetched. */
    VfsStatus (*open)(const VfsMethod *method, const VfsHost *host, const VfsMethodInput *input,
                      VfsMethodReader **out);
    /* Reads at any offset, and is short only at `raw_bytes`. The last byte is given only once the
     * data is seen to end there. A failure does not spoil the reader. */
    VfsStatus (*read)(VfsMethodReader *reader, uint64_t offset, void *buffer, size_t size,
                      size_t *got);
    void (*close)(VfsMethodReader *reader);
};

typedef struct VfsCrc32 {
    uint32_t struct_size; /* sizeof(VfsCrc32) */
    /* Extends `crc`, which starts at 0. */
    uint32_t (*update)(uint32_t crc, const void *bytes, size_t size);
} VfsCrc32;

typedef struct VfsDeflater VfsDeflater;

/* Makes one raw deflate stream. After a failure only `close` may follow. */
typedef struct VfsDeflating {
    uint32_t struct_size; /* sizeof(VfsDeflating) */
    /* `level` is from 0 to 9. */
    VfsStatus (*open)(const VfsHost *host, int32_t level, VfsEmitFunction *emit, void *context,
                      VfsDeflater **out);
    VfsStatus (*write)(VfsDeflater *deflater, const void *bytes, size_t size);
    /* Emits the rest. */
    VfsStatus (*finish)(VfsDeflater *deflater);
    void (*close)(VfsDeflater *deflater);
} VfsDeflating;

/* An entry is a head (salt, then password verifier), the encrypted bytes, and a code over those.
 * `strength` is the extra field's: 1, 2 or 3 for keys of 128, 192 or 256 bits. */
#define VFS_WINZIP_HEAD_BYTES(strength) (4 * (size_t)(strength) + 6)
#define VFS_WINZIP_MOST_HEAD_BYTES VFS_WINZIP_HEAD_BYTES(3)
#define VFS_WINZIP_CODE_BYTES 10

typedef struct VfsWinzipCipher VfsWinzipCipher;

typedef struct VfsWinzipAes {
    uint32_t struct_size; /* sizeof(VfsWinzipAes) */
    /* VFS_ERROR_KEY for a wrong password, except that one in 65,536 only fails `check`. */
    VfsStatus (*open)(const VfsHost *host, const char *password, unsigned strength,
                      const uint8_t *head, VfsWinzipCipher **out);
    /* In place, in any order. `offset` counts from the first encrypted byte. */
    VfsStatus (*decrypt)(VfsWinzipCipher *cipher, uint64_t offset, void *bytes, size_t size);
    /* Takes the encrypted bytes, once each and in order. */
    VfsStatus (*authenticate)(VfsWinzipCipher *cipher, const void *bytes, size_t size);
    /* VFS_ERROR_DAMAGED unless `code` is theirs. Either way, `authenticate` then starts anew. */
    VfsStatus (*check)(VfsWinzipCipher *cipher, const uint8_t code[VFS_WINZIP_CODE_BYTES]);
    /* Wipes the keys. */
    void (*close)(VfsWinzipCipher *cipher);
} VfsWinzipAes;

#endif
