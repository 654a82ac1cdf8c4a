/* The methods that a 7z's blocks are compressed and filtered with. */
#ifndef VFS_ARCHIVE_7Z_CODER_H
#define VFS_ARCHIVE_7Z_CODER_H

#include "../decoder.h"

#define METHOD_AES 0x06F10701
#define MOST_CODER_INPUTS 4

typedef struct Method Method;

/* One use of a method. */
typedef struct Coder {
    const Method *method;
    Pipeline *pipeline;
    VfsReader properties;
    Decoder *inputs[MOST_CODER_INPUTS];
    uint64_t size; /* of its output */
} Coder;

/* Adds the coder's decoder to its pipeline. */
typedef VfsStatus CoderOpener(const Coder *coder, Decoder **out);

struct Method {
    uint64_t id;
    const char *name;
    CoderOpener *open; /* NULL if only the name is known */
    size_t input_count;
    uint64_t filter;    /* liblzma's number for it */
    const char *plugin; /* these two are of one that is borrowed */
    const char *extension;
};

/* methods.c. Fails, naming the method, unless it can be decoded. */
VfsStatus method_find(const Source *source, uint64_t id, const Method **out);
/* Records that the method cannot be decoded as this coder uses it, and gives the status. */
VfsStatus coder_unsupported(const Coder *coder);

CoderOpener lzma_coder_open;   /* libraries.c: LZMA and LZMA2 */
CoderOpener filter_coder_open; /* libraries.c: delta, and the branch filters */
CoderOpener deflate_coder_open;
CoderOpener bzip2_coder_open;
CoderOpener borrowed_coder_open;
CoderOpener bcj2_coder_open;
CoderOpener ppmd_coder_open;

#endif
