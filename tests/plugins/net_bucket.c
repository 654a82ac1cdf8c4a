/* s3:// URLs, against a mock that follows a script. tests/hosts.sh has a real store check them. */
#include "web.h"

#include <stdio.h>
#include <unistd.h>

#define MB ((size_t)1 << 20)
#define PAGE(content) "<ListBucketResult xmlns='x'>" content "</ListBucketResult>"
#define KEY(key) "<Contents><Key>" key "</Key></Contents>"
#define FOLDER(key) "<CommonPrefixes><Prefix>" key "</Prefix></CommonPrefixes>"
#define MORE(token)                                                                                \
    "<IsTruncated>true</IsTruncated><NextContinuationToken>" token "</NextContinuationToken>"
#define ERROR(code) "<Error><Code>" code "</Code></Error>"
#define LIST "GET /b/?delimiter=%2F&encoding-type=url&list-type=2&"
#define PEEK LIST "max-keys=2&prefix="

typedef struct Step {
    const char *request; /* its method and path */
    int code;
    const char *body;
    const char *headers;
} Step;

#define PLAY(...) play((const Step[]){__VA_ARGS__, {0}})

static Mock *mock;
static Step script[12];
static Visit visits[COUNT(script)];
static atomic_int played_count; /* also orders the two arrays between threads */

static void follow_script(Visit *visit)
{
    int place = played_count;
    const Step *step = &script[place];
    char request[sizeof visit->method + sizeof visit->path];
    (void)snprintf(request, sizeof request, "%s %s", visit->method, visit->path);
    if (!step->request || strncmp(request, step->request, strcspn(step->request, "*")) != 0 ||
        (!strchr(step->request, '*') && strcmp(request, step->request) != 0)) {
        (void)fprintf(stderr, "not in the script: %s\n", request);
        visit_say(visit, 418, "", "");
        return;
    }
    Step reply = *step;
    visits[place] = *visit;
    played_count++;
    visit_say(visit, reply.code, reply.headers ? reply.headers : "ETag: \"e\"\r\n",
              reply.body ? reply.body : "");
}

static void play(const Step *steps)
{
    CHECK(!script[played_count].request);
    size_t count = 0;
    while (steps[count].request)
        count++;
    memcpy(script, steps, (count + 1) * sizeof *steps);
    played_count = 0;
}

static const Visit *visit_at(int place)
{
    CHECK(place < played_count);
    return &visits[place];
}

static void set(const char *name, const char *value)
{
    CHECK((value ? setenv(name, value, 1) : unsetenv(name)) == 0);
}

/* Nothing of the machine's own account is used, and every request goes to the mock. */
static void start_store(void)
{
    static const char *const names[] = {
        "AWS_SESSION_TOKEN",          "AWS_PROFILE",     "AWS_REGION",
        "AWS_DEFAULT_REGION",         "AWS_CONFIG_FILE", "AWS_ENDPOINT_URL_S3",
        "AWS_SHARED_CREDENTIALS_FILE"};
    for (size_t i = 0; i < COUNT(names); i++)
        set(names[i], NULL);
    mock = mock_start(follow_script, make_bytes(TEXTURE_PROSE, 10, 1));
    set("HOME", getcwd(scratch(VFS_MAX_PATH_BYTES), VFS_MAX_PATH_BYTES));
    set("AWS_ENDPOINT_URL", mock->url);
    set("AWS_ACCESS_KEY_ID", "ENVKEY");
    set("AWS_SECRET_ACCESS_KEY", "s3cret");
}

static Vfs *start_bucket(const char *options)
{
    start_store();
    return start_net("s3://b", options);
}

static const char *head_of_read(Vfs *vfs, const char *path)
{
    PLAY({"GET /*", 200, "content", NULL});
    CHECK_TEXT(load(vfs, "net", path), "content");
    CHECK(!visit_has(visit_at(0), "s3cret"));
    return visit_at(0)->head;
}

TEST(a_request_is_signed_in_the_spelling_that_a_store_checks)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("");
    PLAY({"PUT /b/a%20b/%C3%A9%2B%2A~", 200, NULL, NULL});
    OK(save(vfs, "net", "a b/é+*~", "x"));
    CHECK_MENTIONS(visit_at(0)->head,
                   "AWS4-HMAC-SHA256 Credential=ENVKEY/|/us-east-1/s3/aws4_request|"
                   "SignedHeaders=content-type;host;x-amz-content-sha256;x-amz-date,|"
                   "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    vfs = start_net(NULL, "");
    CHECK_MENTIONS(head_of_read(vfs, "s3://b/a b+%c3%a9%7e"), "GET /b/a%20b%2B%C3%A9~ ");
    CHECK_MENTIONS(head_of_read(vfs, "s3://b/%2e%2e/other/a"), "GET /b/other/a ");
    const char *const wrong[] = {"s3://ann@b/a", "s3://b:1/a", "s3://../a", "s3://b/a?acl"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        FAILS(vfs_stat(vfs, "net", wrong[i], &(VfsStat){0}), BAD_PATH, "s3://");
}

TEST(keys_come_from_options_then_the_environment_then_the_files)
{
    NEEDS("net");
    start_store();
    put_text(".aws/credentials", "[default]\r\n aws_access_key_id = FILEKEY\r\n"
                                 "aws_secret_access_key=s3cret\r\naws_session_token = t0\r\n"
                                 "[other]\n#aws_access_key_id = NO\n");
    put_text(".aws/config", "[default]\nregion = eu-west-1\n[profile other]\nregion = auto\n"
                            "s3 =\n  region = no\naws_access_key_id = CONFIGKEY\n"
                            "aws_secret_access_key = s3cret");
    const char *options = "user = OPTIONKEY\npassword = s3cret\ntoken = t1\ns3_region = here\n";
    CHECK_MENTIONS(head_of_read(start_net("s3://b", options), "a"),
                   "=OPTIONKEY/|/here/s3|x-amz-security-token: t1");
    const char *head = head_of_read(start_net("s3://b", ""), "a");
    CHECK_MENTIONS(head, "=ENVKEY/|/eu-west-1/s3");
    CHECK(!strstr(head, "security-token"));
    set("AWS_SECRET_ACCESS_KEY", NULL);
    CHECK_MENTIONS(load(start_net("s3://b", ""), "net", "a"), "only one of");
    set("AWS_ACCESS_KEY_ID", NULL);
    CHECK_MENTIONS(head_of_read(start_net("s3://b", ""), "a"), "=FILEKEY/|security-token: t0\r");
    set("AWS_PROFILE", "other");
    CHECK_MENTIONS(head_of_read(start_net("s3://b", ""), "a"), "=CONFIGKEY/|/auto/s3");
    set("AWS_PROFILE", "absent");
    CHECK_MENTIONS(load(start_net("s3://b", ""), "net", "a"), "AWS_PROFILE names no profile");
    set("AWS_PROFILE", NULL);
    remove_tree(".aws");
    PLAY({"PUT /b/a", 403, NULL, NULL});
    FAILS(save(start_net("s3://b", ""), "net", "a", ""), DENIED, "no credentials were found");
    CHECK(!visit_has(visit_at(0), "Authorization"));
}

TEST(a_buckets_keys_go_nowhere_else)
{
    NEEDS("net");
    start_store();
    set("AWS_SESSION_TOKEN", "t0");
    Vfs *vfs = start_net(NULL, "");
    CHECK(!strstr(head_of_read(vfs, text("%s/b/a", mock->url)), "Authorization"));
    PLAY({"GET /b/a", 307, NULL, "Location: /moved\r\n"}, {"GET /moved", 200, "content", NULL});
    CHECK_TEXT(load(vfs, "net", "s3://b/a"), "content");
    CHECK(!visit_has(visit_at(1), "Authorization") && !visit_has(visit_at(1), "x-amz"));
    PLAY({"GET /a", 307, NULL, "Location: s3://b/a\r\n"});
    CHECK_MENTIONS(load(vfs, "net", text("%s/a", mock->url)), "no http or https URL");
}

TEST(a_stores_refusals_are_named)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("missing_is_403 = yes\n");
    PLAY({"GET /b/a", 403, ERROR("SignatureDoesNotMatch"), NULL}, {PEEK "a%2F", 403, NULL, NULL});
    CHECK_MENTIONS(load(vfs, "net", "a"), "secret key is wrong");
    PLAY({"GET /b/a", 404, ERROR("NoSuchBucket"), NULL});
    CHECK_MENTIONS(load(vfs, "net", "a"), "no such bucket");
    PLAY({"GET /b/a", 301, NULL, "x-amz-bucket-region: eu-north-1\r\n"});
    CHECK_MENTIONS(load(vfs, "net", "a"), "net.s3_region = eu-north-1");
    PLAY({"PUT /b/a", 400, ERROR("RequestTimeout"), NULL}, {"PUT /b/a", 200, NULL, NULL});
    OK(save(vfs, "net", "a", "x"));
}

TEST(a_bucket_is_listed_by_prefix_page_after_page)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("");
    PLAY({LIST "prefix=d%20e%2F", 200,
          PAGE("<Prefix>d+e/</Prefix>" MORE("t/=") KEY("d+e/") KEY("d+e/a+%2B") KEY("d+e/..")
                   FOLDER("d%20e/sub/") FOLDER("d+e//") "<EncodingType>url</EncodingType>"),
          NULL},
         {"GET /b/?continuation-token=t%2F%3D&delimiter=*", 200, PAGE(KEY("d e/b+%41")), NULL});
    CHECK_TEXT(list(vfs, "net", "d e"), "a + b+%41 sub/");
    PLAY({LIST "prefix=", 200, PAGE(""), NULL});
    CHECK_TEXT(list(vfs, "net", ""), "");
    PLAY({LIST "prefix=d%2F", 200, PAGE(""), NULL}, {"GET /b/d", 404, NULL, NULL});
    CHECK_MENTIONS(list(vfs, "net", "d"), "not found");

    const char *const cases[][2] = {{PAGE(KEY("other/a")), "another folder"},
                                    {PAGE("<IsTruncated>true</IsTruncated>"), "where the rest is"},
                                    {"<html/>", "no ListBucketResult"},
                                    {"<ListBucketResult>", "not XML"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        PLAY({LIST "*", 200, cases[i][0], NULL});
        CHECK_MENTIONS(list(vfs, "net", "d"), cases[i][1]);
    }
}

TEST(a_folder_in_a_bucket_outlives_its_last_file_and_is_removed_only_when_empty)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("");
    const Step no_file = {"GET /b/d", 404, NULL, NULL};
    const Step full = {PEEK "d%2F", 200, PAGE(KEY("d/a")), NULL};
    const Step empty = {PEEK "d%2F", 200, PAGE(KEY("d/")), NULL};
    PLAY(no_file, full, full);
    FAILS(vfs_remove(vfs, "net", "d"), NOT_EMPTY, "not empty");
    PLAY({"GET /b/d/a", 200, "x", NULL}, {"DELETE /b/d/a", 204, NULL, NULL},
         {PEEK "d%2F", 200, PAGE(""), NULL}, {"PUT /b/d/", 200, NULL, NULL});
    OK(vfs_remove(vfs, "net", "d/a"));
    PLAY(no_file, empty, empty, {"DELETE /b/d/", 204, NULL, NULL});
    OK(vfs_remove(vfs, "net", "d"));
    CHECK_EQUAL(played_count, 4);
}

TEST(a_rename_keeps_the_file_if_the_copy_fails_after_its_200)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("");
    PLAY({"GET /b/a", 200, "x", NULL}, {"GET /b/c", 200, "y", NULL},
         {"PUT /b/c", 200, ERROR("InternalError"), NULL});
    FAILS(vfs_rename(vfs, "net", "a", "c"), IO, "did not do it");
    CHECK_MENTIONS(visit_at(2)->head, "x-amz-copy-source: /b/a\r");
}

TEST(a_guarded_save_to_a_bucket_leaves_no_trial_and_outlasts_a_conflict)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("");
    const Step no_file = {"GET /b/a", 404, NULL, NULL};
    const Step no_folder = {PEEK "a%2F", 200, PAGE(""), NULL};
    PLAY(no_file, no_folder, {"PUT /b/vfs-trial-*", 404, ERROR("NoSuchKey"), NULL}, no_file,
         no_folder, {"PUT /b/a", 409, ERROR("ConditionalRequestConflict"), NULL},
         {"PUT /b/a", 412, NULL, NULL});
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "net", "a", VFS_WRITE | VFS_CREATE_ONLY, &file));
    FAILS(vfs_close(file), EXISTS, "exists");
    CHECK_MENTIONS(visit_at(6)->head, "If-None-Match: *");
}

TEST(a_large_file_goes_in_parts_and_a_failed_upload_is_dropped)
{
    NEEDS("net");
    Vfs *vfs = start_bucket("s3_part_size = 5M\n");
    char *content = scratch(5 * MB + 4);
    memcpy(content + 5 * MB, "end", 4);
    const Step begin = {"POST /b/a?uploads=", 200,
                        "<InitiateMultipartUploadResult><UploadId>i+d</UploadId>"
                        "</InitiateMultipartUploadResult>",
                        NULL};
    const Step first = {"PUT /b/a?partNumber=1&uploadId=i%2Bd", 200, NULL, "ETag: \"1\"\r\n"};
    const Step second = {"PUT /b/a?partNumber=2&uploadId=i%2Bd", 200, NULL, "ETag: \"2\"\r\n"};
    const char *complete = "POST /b/a?uploadId=i%2Bd";
    PLAY(begin, first, {second.request, 500, NULL, NULL}, second,
         {complete, 200, " \n<?xml version='1.0'?><CompleteMultipartUploadResult/>", NULL});
    OK(vfs_save(vfs, "net", "a", content, 5 * MB + 3));
    CHECK_EQUAL(visit_at(1)->body_size, 5 * MB);
    CHECK_TEXT(visit_at(3)->body, "end");
    CHECK_MENTIONS(visit_at(4)->body, "<PartNumber>1</PartNumber><ETag>\"1\"</ETag>|"
                                      "<PartNumber>2</PartNumber><ETag>\"2\"</ETag>");
    PLAY(begin, first, second, {complete, 200, ERROR("InternalError"), NULL},
         {"DELETE /b/a?uploadId=i%2Bd", 204, NULL, NULL});
    FAILS(vfs_save(vfs, "net", "a", content, 5 * MB + 3), IO, "did not do it");
    CHECK_EQUAL(played_count, 5);
}
