/* Validators, conditional requests and ranges: RFC 9110, sections 8.8, 13 and 14. */
#include "serve.h"
#include "vfs_wall_clock.h"

#include <inttypes.h>
#include <stdio.h>

static const char weekdays[][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                 "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/* A version holds within one Vfs, but a client keeps a tag for longer. So a file that has no time,
 * as on a RAM disk that counts from 1 again, gets new tags whenever the server starts. */
Validator entity_tag(const Server *server, const VfsStat *stat)
{
    Validator tag = {0};
    if (stat->kind == VFS_KIND_FILE)
        (void)snprintf(
            tag.text, sizeof tag.text, "\"%" PRIx64 "-%" PRIx64 "-%" PRIx64 "\"", stat->version,
            (uint64_t)(stat->modified_ns ? stat->modified_ns : server->started_ns), stat->size);
    return tag;
}

/* Never later than now (8.8.2.1), or a client that sent it back would miss changes until then. */
Validator modification_date(const VfsStat *stat)
{
    Validator date = {0};
    int64_t now_s = (int64_t)(vfs_wall_clock_ns() / NS_PER_SECOND);
    int64_t seconds = stat->modified_ns / NS_PER_SECOND;
    time_t shown = (time_t)(seconds < now_s ? seconds : now_s);
    struct tm time;
    if (stat->modified_ns != 0 && gmtime_r(&shown, &time))
        (void)snprintf(date.text, sizeof date.text, "%.3s, %02d %.3s %04d %02d:%02d:%02d GMT",
                       weekdays[time.tm_wday], time.tm_mday, months[time.tm_mon],
                       time.tm_year + 1900, time.tm_hour, time.tm_min, time.tm_sec);
    return date;
}

/* Moves past any separators and a number of up to four digits. */
static bool take_field(const char **text, int *out)
{
    uint64_t number = 0;
    *text += strspn(*text, " ,-:");
    bool is_valid = vfs_take_decimal(text, &number) && number <= 9999;
    *out = is_valid ? (int)number : 0;
    return is_valid;
}

static bool take_month(const char **text, int *out)
{
    *text += strspn(*text, " -");
    for (*out = 0; *out < 12; ++*out) {
        const char *rest = vfs_after_prefix(*text, months[*out]);
        if (rest) {
            *text = rest;
            return true;
        }
    }
    return false;
}

/* "Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994" */
static bool parse_date(const char *text, int64_t *seconds)
{
    struct tm time = {0};
    int year = 0;
    text += strcspn(text, ", ");
    bool ends_with_year = *text == ' ';
    bool has_day = ends_with_year
                       ? take_month(&text, &time.tm_mon) && take_field(&text, &time.tm_mday)
                       : take_field(&text, &time.tm_mday) && take_month(&text, &time.tm_mon) &&
                             take_field(&text, &year);
    if (!has_day || !take_field(&text, &time.tm_hour) || !take_field(&text, &time.tm_min) ||
        !take_field(&text, &time.tm_sec) || (ends_with_year && !take_field(&text, &year)))
        return false;
    time.tm_year = year >= 100 ? year - 1900 : year < 70 ? year + 100 : year;
    *seconds = timegm(&time);
    return true;
}

typedef struct Comparison {
    Validator tag;
    bool exists;
    bool takes_weak;
} Comparison;

static bool list_has_tag(const char *list, const void *context)
{
    const Comparison *comparison = context;
    if (is_same_word(list, "*"))
        return comparison->exists;
    for (;;) {
        list += strspn(list, " \t,");
        bool is_weak = strncmp(list, "W/", 2) == 0;
        const char *tag = is_weak ? list + 2 : list;
        const char *end = *tag == '"' ? strchr(tag + 1, '"') : NULL;
        if (!end)
            return false;
        list = end + 1;
        if ((comparison->takes_weak || !is_weak) &&
            strncmp(tag, comparison->tag.text, (size_t)(list - tag)) == 0)
            return true;
    }
}

static bool has_tag(const Request *request, const char *header, const VfsStat *stat,
                    bool takes_weak)
{
    Comparison comparison = {entity_tag(request->server, stat), stat->kind != 0, takes_weak};
    return request_count_headers(request, header, list_has_tag, &comparison) > 0;
}

/* False if either the header or the file has no date. */
static bool compare_date(const Request *request, const char *header, const VfsStat *stat,
                         bool *is_newer)
{
    const char *text = request_header(request, header);
    int64_t seconds = 0;
    if (!text || stat->modified_ns == 0 || !parse_date(text, &seconds))
        return false;
    *is_newer = stat->modified_ns / NS_PER_SECOND > seconds;
    return true;
}

Answer weigh_conditions(const Request *request, const VfsStat *stat, bool is_download)
{
    bool is_newer = false;
    if (request_header(request, MHD_HTTP_HEADER_IF_MATCH)
            ? !has_tag(request, MHD_HTTP_HEADER_IF_MATCH, stat, false)
            : compare_date(request, MHD_HTTP_HEADER_IF_UNMODIFIED_SINCE, stat, &is_newer) &&
                  is_newer)
        return MHD_HTTP_PRECONDITION_FAILED;
    if (request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH)
            ? has_tag(request, MHD_HTTP_HEADER_IF_NONE_MATCH, stat, true)
            : is_download &&
                  compare_date(request, MHD_HTTP_HEADER_IF_MODIFIED_SINCE, stat, &is_newer) &&
                  !is_newer)
        return is_download ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_PRECONDITION_FAILED;
    return GO_ON;
}

Answer refuse_condition(Request *request)
{
    return refuse(request, MHD_HTTP_PRECONDITION_FAILED, "a condition does not hold");
}

Answer check_conditions(Request *request, const VfsStat *stat)
{
    VfsStat exact = *stat;
    bool needs_tag = request_header(request, MHD_HTTP_HEADER_IF_MATCH) ||
                     request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    VfsStatus status =
        needs_tag && stat->kind == VFS_KIND_FILE
            ? resource_stat(request->server, request->target.path, VFS_STAT_EXACT, &exact)
            : VFS_OK;
    if (status != VFS_OK)
        return reply_failure(request, status);
    return weigh_conditions(request, &exact, false) == GO_ON ? GO_ON : refuse_condition(request);
}

/* A date in If-Range never holds: a file can change twice in a second, or keep its time. */
static bool is_range_current(const Request *request, const VfsStat *stat)
{
    const char *wanted = request_header(request, MHD_HTTP_HEADER_IF_RANGE);
    return !wanted || strcmp(wanted, entity_tag(request->server, stat).text) == 0;
}

/* A header that is malformed or has several ranges is ignored, as the standard allows. */
Answer choose_range(const Request *request, const VfsStat *stat, ByteRange *out)
{
    *out = (ByteRange){0, stat->size};
    const char *text = request_header(request, MHD_HTTP_HEADER_RANGE);
    if (!text || !(text = vfs_after_prefix(text, "bytes=")) || !is_range_current(request, stat))
        return MHD_HTTP_OK;
    uint64_t first = 0;
    uint64_t last = 0;
    bool has_first = vfs_take_decimal(&text, &first);
    if (*text++ != '-')
        return MHD_HTTP_OK;
    bool has_last = vfs_take_decimal(&text, &last);
    if (!is_same_word(text, "") || (has_last ? last < first : !has_first))
        return MHD_HTTP_OK;

    if (has_first ? first >= stat->size : last == 0)
        return MHD_HTTP_RANGE_NOT_SATISFIABLE;
    if (stat->size == 0)
        return MHD_HTTP_OK;
    if (!has_first)
        first = last < stat->size ? stat->size - last : 0;
    uint64_t end = has_first && has_last && last < stat->size ? last + 1 : stat->size;
    *out = (ByteRange){first, end - first};
    return MHD_HTTP_PARTIAL_CONTENT;
}
