/* Who may ask: the name that a request is addressed to, and the token. */
#include "serve.h"

#define MIN_TOKEN_BYTES 16
#define MAX_PORT 65535
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

bool authority_split(const char *text, size_t size, char name[MAX_HOST_BYTES], const char **port)
{
    const char *end = text + size;
    bool has_brackets = text[0] == '[';
    const char *start = text + has_brackets;
    size_t name_bytes = strspn(start, has_brackets ? NAME_CHARACTERS ":%" : NAME_CHARACTERS);
    const char *rest = start + name_bytes;
    if (name_bytes == 0 || name_bytes >= MAX_HOST_BYTES || (has_brackets && *rest++ != ']'))
        return false;
    memcpy(name, start, name_bytes);
    name[name_bytes] = '\0';
    *port = NULL;
    if (rest < end && *rest == ':') {
        uint64_t number = 0;
        *port = ++rest;
        if (!vfs_take_decimal(&rest, &number) || number > MAX_PORT)
            return false;
    }
    return rest == end;
}

/* A web page can point a name of its own at this machine, but it cannot make an address or
 * "localhost" its origin. The port is free, for tunnels. */
bool is_own_authority(const Server *server, const char *text, size_t size)
{
    char name[MAX_HOST_BYTES];
    const char *port = NULL;
    if (!authority_split(text, size, name, &port))
        return false;
    const Text *names = &server->host_names;
    for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
        if (is_same_word(name, names->data + at))
            return true;
    Address address;
    if (os_parse_address(name, &address))
        return address.is_loopback || !server->address.is_loopback;
    return is_same_word(name, "localhost");
}

Answer check_host(Request *request)
{
    if (request_count_headers(request, MHD_HTTP_HEADER_HOST, NULL, NULL) != 1)
        return refuse(request, MHD_HTTP_BAD_REQUEST, "a request needs one Host header");
    const char *authority = request_header(request, MHD_HTTP_HEADER_HOST);
    if (!is_own_authority(request->server, authority, strlen(authority)))
        return refuse(request, MHD_HTTP_MISDIRECTED_REQUEST,
                      "the Host is not one of the names that this server was given");
    return GO_ON;
}

VfsStatus token_set(const VfsHost *host, const char *text, size_t size, Token *out)
{
    bool is_valid = size >= MIN_TOKEN_BYTES && size <= MAX_TOKEN_BYTES;
    for (size_t i = 0; is_valid && i < size; i++)
        is_valid = text[i] > ' ' && text[i] <= '~';
    if (!is_valid)
        return vfs_fail(host, VFS_ERROR_ARGUMENT,
                        "a token must be %d to %d ASCII characters with no space, as from "
                        "\"openssl rand -hex 16\"",
                        MIN_TOKEN_BYTES, MAX_TOKEN_BYTES);
    memcpy(out->bytes, text, size);
    return VFS_OK;
}

static bool is_token(const Token *token, const char *text)
{
    Token offered = {0};
    size_t size = strlen(text);
    memcpy(offered.bytes, text, size < sizeof offered.bytes ? size : sizeof offered.bytes);
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < sizeof offered.bytes; i++)
        difference |= (uint8_t)(offered.bytes[i] ^ token->bytes[i]);
    return difference == 0;
}

static bool has_token(const Request *request)
{
    const Token *token = &request->server->token;
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    const char *bearer = header ? vfs_after_prefix(header, "Bearer ") : NULL;
    if (bearer)
        return is_token(token, bearer + strspn(bearer, " "));
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(request->connection, &password);
    bool matches = user && password && is_token(token, password);
    MHD_free(user);
    MHD_free(password);
    return matches;
}

Answer check_token(Request *request)
{
    if (request->server->token.bytes[0] == '\0' || has_token(request))
        return GO_ON;
    Answer answer = refuse(request, MHD_HTTP_UNAUTHORIZED, "the token is missing or wrong");
    reply_add_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"vfs\"");
    reply_add_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"vfs\"");
    return answer;
}
