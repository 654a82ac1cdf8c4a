/* Uploads a file to an S3 bucket. A large one goes in parts, which the store joins at the end: one
 * PUT takes at most 5 GB, and a part that fails is all that has to be sent again. */
#include "net.h"

#include <curl/mprintf.h>

#define MOST_PARTS 10000

typedef struct Multipart {
    Net *net;
    const CURLU *url;
    char *id;    /* escaped, for curl_free */
    Spool parts; /* the list of them, in XML */
} Multipart;

static VfsStatus add_text(Spool *spool, const char *text)
{
    return spool_report(spool, spool_write(spool, spool->size, text, strlen(text)));
}

static VfsStatus note_id(void *context, const XmlElement *element)
{
    Multipart *upload = context;
    if (upload->id || !element->text || strcmp(element->local_name, "UploadId") != 0)
        return VFS_OK;
    upload->id = curl_easy_escape(NULL, element->text, 0);
    return upload->id ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* libcurl 7.88 signs the query as it is, and a store signs a field that has no value with a "=". */
static VfsStatus begin(Multipart *upload)
{
    const VfsHost *host = upload->net->host;
    CURLU *url = NULL;
    Spool result = {.host = host};
    VfsStatus status = url_with_query(upload->url, &url, "uploads=");
    Exchange exchange = {.settings = &upload->net->settings,
                         .method = "POST",
                         .url = url,
                         .headers = {CONTENT_TYPE_BYTES},
                         .body = &(Spool){0}};
    if (status == VFS_OK)
        status = bucket_call(&exchange, "InitiateMultipartUploadResult", &result);
    if (status == VFS_OK)
        status = xml_read(host, spool_as_document(&result), note_id, upload);
    if (status == VFS_OK && !upload->id)
        status = xml_refuse(host, "gives the upload no name");
    spool_clear(&result);
    curl_url_cleanup(url);
    return status;
}

static VfsStatus send_part(Multipart *upload, unsigned number, const Spool *content, VfsExtent part)
{
    CURLU *url = NULL;
    VfsStatus status =
        url_with_query(upload->url, &url, "partNumber=%u&uploadId=%s", number, upload->id);
    Exchange exchange = {.settings = &upload->net->settings,
                         .method = "PUT",
                         .url = url,
                         .body = content,
                         .body_part = part};
    if (status == VFS_OK)
        status = change_run(&exchange);
    curl_url_cleanup(url);
    if (status != VFS_OK)
        return status;
    const char *etag = exchange.reply.version.etag;
    if (!etag[0] || strpbrk(etag, "<&"))
        return vfs_fail(upload->net->host, VFS_ERROR_IO, "the store gives a part no usable ETag");
    char entry[ETAG_BYTES + 64];
    (void)snprintf(entry, sizeof entry, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
                   number, etag);
    return add_text(&upload->parts, entry);
}

static VfsStatus send_parts(Multipart *upload, const Spool *content)
{
    uint64_t part_bytes = upload->net->settings.s3_part_bytes;
    if (part_bytes <= content->size / MOST_PARTS)
        part_bytes = content->size / MOST_PARTS + 1;
    VfsStatus status = add_text(&upload->parts, "<CompleteMultipartUpload>");
    unsigned number = 1;
    for (uint64_t at = 0; at < content->size && status == VFS_OK; at += part_bytes) {
        uint64_t left = content->size - at;
        VfsExtent part = {at, left < part_bytes ? left : part_bytes};
        status = send_part(upload, number++, content, part);
    }
    return status == VFS_OK ? add_text(&upload->parts, "</CompleteMultipartUpload>") : status;
}

static VfsStatus complete(Multipart *upload, const CURLU *url, const char *condition)
{
    Spool result = {.host = upload->net->host};
    Exchange exchange = {.settings = &upload->net->settings,
                         .method = "POST",
                         .url = url,
                         .headers = {"Content-Type: application/xml", condition},
                         .body = &upload->parts,
                         .is_unrepeatable = condition != NULL};
    VfsStatus status = bucket_call(&exchange, "CompleteMultipartUploadResult", &result);
    spool_clear(&result);
    return status;
}

/* The store charges for the parts until it is told to drop them. */
static VfsStatus abandon(Net *net, const CURLU *url, VfsStatus failure)
{
    char message[MESSAGE_BYTES];
    (void)snprintf(message, sizeof message, "%s", net->host->error_text(failure));
    (void)change_delete(net, url);
    return vfs_fail(net->host, failure, "%s", message);
}

static VfsStatus put_in_parts(Net *net, const CURLU *url, const Spool *content,
                              const char *condition)
{
    Multipart upload = {.net = net, .url = url, .parts.host = net->host};
    CURLU *upload_url = NULL;
    VfsStatus status = begin(&upload);
    if (status == VFS_OK)
        status = url_with_query(url, &upload_url, "uploadId=%s", upload.id);
    if (status == VFS_OK) {
        status = send_parts(&upload, content);
        if (status == VFS_OK)
            status = complete(&upload, upload_url, condition);
        if (status != VFS_OK)
            status = abandon(net, upload_url, status);
    }
    curl_url_cleanup(upload_url);
    curl_free(upload.id);
    spool_clear(&upload.parts);
    return status;
}

/* It is a single PUT that the store was seen to guard, so a guarded file goes in one if it fits. */
VfsStatus bucket_put(Net *net, const CURLU *url, const Spool *content, const char *condition)
{
    uint64_t most_bytes = condition ? BUCKET_MOST_PUT_BYTES : net->settings.s3_part_bytes;
    if (content->size > most_bytes)
        return put_in_parts(net, url, content, condition);
    Exchange put = change_plan_put(net, url, content, condition);
    return change_run(&put);
}
