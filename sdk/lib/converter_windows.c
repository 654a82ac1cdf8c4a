/* Windows knows encodings only by number, so the names that iconv takes are looked up here. */
#include "converter.h"

#include <stdlib.h>
#include <windows.h>

#define CODE_PAGE_GB18030 54936
#define CODE_PAGE_ISO_8859_BASE 28590

struct VfsConverter {
    UINT code_page;
    VfsEncodingDirection direction;
};

static const struct {
    const char *name;
    UINT code_page;
} names[] = {
    {"shift_jis", 932}, {"shift-jis", 932},   {"sjis", 932},
    {"euc-jp", 20932},  {"gbk", 936},         {"gb2312", 936},
    {"big5", 950},      {"euc-kr", 949},      {"uhc", 949},
    {"koi8-r", 20866},  {"koi8-u", 21866},    {"latin1", 28591},
    {"utf-8", CP_UTF8}, {"macintosh", 10000}, {"gb18030", CODE_PAGE_GB18030},
};

static const struct {
    const char *prefix;
    UINT base;
} families[] = {{"cp", 0}, {"ibm", 0}, {"windows-", 0}, {"iso-8859-", CODE_PAGE_ISO_8859_BASE}};

/* 0 if there is none. */
static UINT code_page_of(const char *encoding)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (_stricmp(encoding, names[i].name) == 0)
            return names[i].code_page;
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        size_t prefix_bytes = strlen(families[i].prefix);
        if (_strnicmp(encoding, families[i].prefix, prefix_bytes) != 0)
            continue;
        char *end = NULL;
        unsigned long number = strtoul(encoding + prefix_bytes, &end, 10);
        if (*end == '\0' && number > 0 && number <= UINT16_MAX)
            return families[i].base + (UINT)number;
    }
    return 0;
}

VfsStatus vfs_converter_open(const VfsHost *host, const char *encoding,
                             VfsEncodingDirection direction, VfsConverter **out)
{
    UINT code_page = code_page_of(encoding);
    if (!IsValidCodePage(code_page))
        return VFS_ERROR_CONFIG;
    *out = vfs_allocate(host, sizeof **out);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    **out = (VfsConverter){code_page, direction};
    return VFS_OK;
}

void vfs_converter_close(const VfsHost *host, VfsConverter *converter)
{
    host->release(host, converter);
}

size_t vfs_converter_convert(VfsConverter *converter, const uint8_t *bytes, size_t size,
                             uint8_t out[VFS_CONVERTED_CHARACTER_BYTES])
{
    UINT from = converter->direction == VFS_TO_UTF8 ? converter->code_page : CP_UTF8;
    UINT to = converter->direction == VFS_TO_UTF8 ? CP_UTF8 : converter->code_page;
    wchar_t wide[4];
    int count = MultiByteToWideChar(from, MB_ERR_INVALID_CHARS, (const char *)bytes, (int)size,
                                    wide, sizeof wide / sizeof *wide);
    if (count == 0)
        return 0;
    /* These two have every character, and refuse to be asked about replacements. */
    bool has_all = to == CP_UTF8 || to == CODE_PAGE_GB18030;
    BOOL was_replaced = FALSE;
    int made =
        WideCharToMultiByte(to, has_all ? 0 : WC_NO_BEST_FIT_CHARS, wide, count, (char *)out,
                            VFS_CONVERTED_CHARACTER_BYTES, NULL, has_all ? NULL : &was_replaced);
    return was_replaced ? 0 : (size_t)made;
}
