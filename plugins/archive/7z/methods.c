#include "coder.h"
#include "vfs_method.h"

#include <inttypes.h>
#include <lzma.h>

#define FILTER_RISCV 0x0B /* liblzma has it from version 5.6 */

static VfsStatus copy_coder_open(const Coder *coder, Decoder **out)
{
    *out = coder->inputs[0];
    if ((*out)->left_bytes < coder->size)
        return pipeline_damaged(coder->pipeline);
    (*out)->left_bytes = coder->size;
    return VFS_OK;
}

static const Method methods[] = {
    {0x00, "copy", copy_coder_open, .input_count = 1},
    {0x21, "LZMA2", lzma_coder_open, 1, .filter = LZMA_FILTER_LZMA2},
    {0x030101, "LZMA", lzma_coder_open, 1, .filter = LZMA_FILTER_LZMA1EXT},
    {0x030401, "PPMd", ppmd_coder_open, .input_count = 1},
    {0x040108, "deflate", deflate_coder_open, .input_count = 1},
    {0x040202, "bzip2", bzip2_coder_open, .input_count = 1},
    {0x040109, "deflate64", borrowed_coder_open, 1, .plugin = "gzip", VFS_METHOD_DEFLATE64},
    {0x04F71101, "zstd", borrowed_coder_open, 1, .plugin = "zstd", VFS_METHOD_ZSTD},
    {0x03, "delta", filter_coder_open, 1, .filter = LZMA_FILTER_DELTA},
    {0x0A, "ARM64", filter_coder_open, 1, .filter = LZMA_FILTER_ARM64},
    {0x0B, "RISC-V", filter_coder_open, 1, .filter = FILTER_RISCV},
    {0x03030103, "BCJ", filter_coder_open, 1, .filter = LZMA_FILTER_X86},
    {0x03030205, "PowerPC", filter_coder_open, 1, .filter = LZMA_FILTER_POWERPC},
    {0x03030401, "IA-64", filter_coder_open, 1, .filter = LZMA_FILTER_IA64},
    {0x03030501, "ARM", filter_coder_open, 1, .filter = LZMA_FILTER_ARM},
    {0x03030701, "ARM Thumb", filter_coder_open, 1, .filter = LZMA_FILTER_ARMTHUMB},
    {0x03030805, "SPARC", filter_coder_open, 1, .filter = LZMA_FILTER_SPARC},
    {0x0303011B, "BCJ2", bcj2_coder_open, .input_count = 4},
    {0x020302, .name = "Swap2"},
    {0x020304, .name = "Swap4"},
    {0x04F71102, .name = "Brotli"},
    {0x04F71104, .name = "LZ4"},
    {0x04F71105, .name = "LZ5"},
    {0x04F71106, .name = "Lizard"},
};

VfsStatus method_find(const Source *source, uint64_t id, const Method **out)
{
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        if (methods[i].id != id)
            continue;
        *out = &methods[i];
        if (methods[i].open)
            return VFS_OK;
        return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                        "the 7z archive uses the method %s, which is not supported",
                        methods[i].name);
    }
    return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                    "the 7z archive uses the unknown method %" PRIX64 ", which is not supported",
                    id);
}

VfsStatus coder_unsupported(const Coder *coder)
{
    return vfs_fail(coder->pipeline->source->host, VFS_ERROR_UNSUPPORTED,
                    "the 7z archive uses the method %s with settings that are not supported",
                    coder->method->name);
}
