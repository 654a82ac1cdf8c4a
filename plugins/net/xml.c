#include "xml.h"

#include <expat.h>

#define MOST_DEPTH 64
#define PIECE_BYTES 16384

typedef struct Reader {
    const VfsHost *host;
    XML_Parser parser;
    XmlFunction *found;
    void *context;
    VfsStatus status;
    unsigned depth;
    bool is_text_too_long;
    size_t text_bytes;
    char text[XML_MOST_TEXT_BYTES + 1];
} Reader;

VfsStatus xml_refuse(const VfsHost *host, const char *how)
{
    return vfs_fail(host, VFS_ERROR_DAMAGED, "the server's reply %s", how);
}

static void stop(Reader *reader, VfsStatus status)
{
    if (status != VFS_OK && reader->status == VFS_OK) {
        reader->status = status;
        XML_StopParser(reader->parser, XML_FALSE);
    }
}

static void clear_text(Reader *reader)
{
    reader->text_bytes = 0;
    reader->is_text_too_long = false;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    Reader *reader = context;
    (void)name, (void)attributes;
    clear_text(reader);
    reader->depth++;
    if (reader->depth > MOST_DEPTH)
        stop(reader, xml_refuse(reader->host, "is nested too deeply"));
}

static void on_end(void *context, const char *name)
{
    Reader *reader = context;
    const char *space = strrchr(name, ' ');
    reader->text[reader->text_bytes] = '\0';
    XmlElement element = {.depth = reader->depth,
                          .name = name,
                          .local_name = space ? space + 1 : name,
                          .text = reader->is_text_too_long ? NULL : reader->text};
    if (reader->status == VFS_OK)
        stop(reader, reader->found(reader->context, &element));
    reader->depth--;
    clear_text(reader);
}

static void on_text(void *context, const char *text, int length)
{
    Reader *reader = context;
    if ((size_t)length > XML_MOST_TEXT_BYTES - reader->text_bytes) {
        reader->is_text_too_long = true;
        return;
    }
    memcpy(reader->text + reader->text_bytes, text, (size_t)length);
    reader->text_bytes += (size_t)length;
}

/* Entities can make a short reply enormous. */
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    Reader *reader = context;
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    stop(reader, xml_refuse(reader->host, "has a DOCTYPE"));
}

static VfsStatus parse(Reader *reader, XmlDocument document)
{
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader->parser, on_doctype);
    char piece[PIECE_BYTES];
    for (uint64_t at = 0; at <= document.size; at += sizeof piece) {
        size_t size = vfs_part_size(document.size, at, sizeof piece);
        VfsStatus status = document.fetch(document.context, at, piece, size);
        if (status != VFS_OK)
            return status;
        enum XML_Status result = XML_Parse(reader->parser, piece, (int)size, size < sizeof piece);
        if (reader->status != VFS_OK)
            return reader->status;
        if (result == XML_STATUS_ERROR)
            return vfs_fail(reader->host, VFS_ERROR_DAMAGED, "the server's reply is not XML: %s",
                            XML_ErrorString(XML_GetErrorCode(reader->parser)));
    }
    return VFS_OK;
}

VfsStatus xml_read(const VfsHost *host, XmlDocument document, XmlFunction *found, void *context)
{
    Reader *reader = vfs_allocate_zeroed(host, 1, sizeof *reader);
    if (!reader)
        return VFS_ERROR_NO_MEMORY;
    reader->host = host;
    reader->found = found;
    reader->context = context;
    reader->parser = XML_ParserCreateNS(NULL, ' ');
    VfsStatus status = reader->parser ? parse(reader, document) : VFS_ERROR_NO_MEMORY;
    XML_ParserFree(reader->parser);
    host->release(host, reader);
    return status;
}
