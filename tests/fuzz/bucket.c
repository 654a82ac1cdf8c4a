/* What "net" makes of a page of a bucket's listing. An input is a line with the prefix that was
 * asked for, then the reply's body. */
#include "fuzz.h"

#include "../../plugins/net/bucket_page.h"
#include "../../plugins/net/http.h"

#define ASKED_TOKEN "page%3D1"

static VfsStatus fetch_body(void *body, uint64_t offset, void *buffer, size_t size)
{
    CHECK(offset + size <= ((Bytes *)body)->size);
    memcpy(buffer, ((Bytes *)body)->data + offset, size);
    return VFS_OK;
}

static VfsStatus list_page(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    BucketPage *page = layer->plugin->context;
    (void)path;
    page->out = out;
    return bucket_page_parse(layer->host, page);
}

static void check_names(const BucketPage *page, const VfsListing *listing)
{
    CHECK(page->has_entries || listing->count == 0);
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i].name;
        CHECK(name[0] && !strpbrk(name, page->escapes_names ? "/\\?#" : "/\\"));
        CHECK(strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
    }
}

/* It goes into the next request's query as it is, and must not ask for this page again. */
static void check_token(const char *token)
{
    CHECK(token && token[0] && strcmp(token, ASKED_TOKEN) != 0);
    for (; *token; token++)
        CHECK(*token > ' ' && *token <= '~' && !strchr("&#=+", *token));
}

static bool run(Bytes input)
{
    /* Only a device is given a list to add to. */
    static const VfsFileDevice device = {
        .struct_size = sizeof device, .name = "page", .roles = VFS_ROLE_FILTER, .list = list_page};
    size_t prefix_bytes = strcspn((const char *)input.data, "\n");
    if (prefix_bytes == input.size)
        return false;
    Bytes body = {input.data + prefix_bytes + 1, input.size - prefix_bytes - 1};
    BucketPage page = {.prefix = text("%.*s", (int)prefix_bytes, (const char *)input.data),
                       .token = ASKED_TOKEN,
                       .document = {fetch_body, &body, body.size},
                       .escapes_names = input.size % 2};
    Vfs *vfs = fuzz_start("");
    VfsListing listing;
    OK(vfs_add_device(vfs, &device, &page));
    bool is_accepted = fuzz_ok(vfs_list(vfs, "page:memory", "", &listing));
    if (is_accepted) {
        check_names(&page, &listing);
        vfs_listing_free(&listing);
    }
    if (is_accepted && page.is_truncated)
        check_token(page.next_token);
    curl_free(page.next_token);
    return is_accepted;
}

#define PAGE(prefix, body)                                                                         \
    prefix "\n<ListBucketResult xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">" body           \
           "</ListBucketResult>"
#define KEY(key) "<Contents><Key>" key "</Key><Size>1</Size></Contents>"
#define FOLDER(prefix) "<CommonPrefixes><Prefix>" prefix "</Prefix></CommonPrefixes>"
#define ESCAPED "<EncodingType>url</EncodingType>"
#define MORE(token)                                                                                \
    "<IsTruncated>true</IsTruncated><NextContinuationToken>" token "</NextContinuationToken>"

static void make_seeds(void)
{
    fuzz_seed_text(PAGE("", ""));
    fuzz_seed_text(PAGE("", KEY("a") KEY("b?#%&amp;") FOLDER("c/") FOLDER("/") MORE("page=2")));
    fuzz_seed_text(PAGE("a b/", KEY("a+b/") KEY("a%20b/%C3%A9") FOLDER("a+b/c%2F") ESCAPED));
    fuzz_seed_text(PAGE("a/", ESCAPED KEY("a/%2e%2E") KEY("a/x%00y") KEY("a/x%5Cy") KEY("a/%4")));
    fuzz_seed_text(PAGE("a/", KEY("<![CDATA[a/b/c]]>") FOLDER("a/../") MORE("a&amp;b #\xC3\xA9")));
}

FUZZ_TARGET(bucket, .make_seeds = make_seeds, .run = run, .quick_rounds = 3000)
