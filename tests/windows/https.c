/* HTTPS where Windows cannot learn whether a certificate is revoked, as behind a proxy that
 * inspects it. tests/windows/run.sh has nginx serve $TMPDIR, with the certificate server.pem. */
#include "forcing.h"

#include <curl/curl.h>

#define SECURITY_WIN32
#include <wincrypt.h>

#include <schannel.h>
#include <security.h>

static const char *secure_url(void)
{
    const char *server = getenv("VFS_TEST_SECURE_SERVER");
    const char *served = getenv("TMPDIR");
    if (!is_built("net") || !server || !served)
        test_abandon("net and VFS_TEST_SECURE_SERVER");
    put_text("file", "served");
    return text("%s%s", server, absolute("file") + strlen(absolute(served)));
}

/* The plugin is loaded, and has yet to connect. */
static Vfs *start_net(const char *options)
{
    Vfs *vfs = start(text("[device net]\nretries = 0\n%s", options));
    VfsStat stat;
    CHECK(vfs_stat(vfs, "net", "no URL", &stat) != VFS_OK);
    return vfs;
}

static BOOL(WINAPI *build_chain)(HCERTCHAINENGINE, const CERT_CONTEXT *, FILETIME *, HCERTSTORE,
                                 CERT_CHAIN_PARA *, DWORD, void *, CERT_CHAIN_CONTEXT **);
static DWORD revocation_answer;
static int chain_count;

static BOOL WINAPI answer_on_revocation(HCERTCHAINENGINE engine, const CERT_CONTEXT *certificate,
                                        FILETIME *time, HCERTSTORE store, CERT_CHAIN_PARA *wanted,
                                        DWORD flags, void *reserved, CERT_CHAIN_CONTEXT **chain)
{
    if (!build_chain(engine, certificate, time, store, wanted, flags, reserved, chain))
        return FALSE;
    chain_count++;
    if (flags & CERT_CHAIN_REVOCATION_CHECK_CHAIN) {
        (*chain)->TrustStatus.dwErrorStatus |= revocation_answer;
        (*chain)->rgpChain[0]->TrustStatus.dwErrorStatus |= revocation_answer;
    }
    return TRUE;
}

static const char *load_with_answer(DWORD answer)
{
    const char *url = secure_url();
    Vfs *vfs = start_net(text("ca_file = %s/server.pem\n", absolute(getenv("TMPDIR"))));
    revocation_answer = answer;
    AnyFunction *real =
        force(L"libcurl.dll", "CertGetCertificateChain", (AnyFunction *)answer_on_revocation);
    memcpy(&build_chain, &real, sizeof real);
    const char *content = load(vfs, "net", url);
    CHECK(chain_count > 0);
    return content;
}

TEST(https_works_when_the_list_of_revocations_is_out_of_reach)
{
    CHECK_TEXT(
        load_with_answer(CERT_TRUST_REVOCATION_STATUS_UNKNOWN | CERT_TRUST_IS_OFFLINE_REVOCATION),
        "served");
}

TEST(https_refuses_a_revoked_certificate)
{
    CHECK_MENTIONS(load_with_answer(CERT_TRUST_IS_REVOKED), "certificate");
}

/* SCH_CREDENTIALS, which MinGW 10 declares only on request. */
typedef struct NewerCredentials {
    DWORD version;
    DWORD format;
    DWORD certificate_count;
    void *certificates;
    void *root_store;
    DWORD mapper_count;
    void *mappers;
    DWORD lifespan;
    DWORD flags;
} NewerCredentials;

static ACQUIRE_CREDENTIALS_HANDLE_FN_W acquire;
static DWORD checking_flags;

static SECURITY_STATUS WINAPI note_checking_flags(SEC_WCHAR *principal, SEC_WCHAR *package,
                                                  unsigned long use, void *logon, void *wanted,
                                                  SEC_GET_KEY_FN get_key, void *key_context,
                                                  CredHandle *out, TimeStamp *expiry)
{
    const SCHANNEL_CRED *older = wanted;
    const NewerCredentials *newer = wanted;
    checking_flags = older->dwVersion == SCHANNEL_CRED_VERSION ? older->dwFlags : newer->flags;
    return acquire(principal, package, use, logon, wanted, get_key, key_context, out, expiry);
}

/* With no `ca_file`, Windows itself checks the certificate during the handshake. Wine does not. */
TEST(by_default_windows_is_told_to_check_revocation_only_as_far_as_it_can)
{
    const char *url = secure_url();
    Vfs *vfs = start_net("");
    INIT_SECURITY_INTERFACE_W get_calls = (INIT_SECURITY_INTERFACE_W)(AnyFunction *)GetProcAddress(
        GetModuleHandleW(L"secur32.dll"), "InitSecurityInterfaceW");
    SecurityFunctionTableW *calls = get_calls();
    DWORD protection = 0;
    CHECK(VirtualProtect(calls, sizeof *calls, PAGE_READWRITE, &protection));
    acquire = calls->AcquireCredentialsHandleW;
    calls->AcquireCredentialsHandleW = note_checking_flags;

    (void)load(vfs, "net", url);
    const DWORD wanted = SCH_CRED_AUTO_CRED_VALIDATION | SCH_CRED_REVOCATION_CHECK_CHAIN |
                         SCH_CRED_IGNORE_NO_REVOCATION_CHECK | SCH_CRED_IGNORE_REVOCATION_OFFLINE;
    CHECK_EQUAL(checking_flags & wanted, wanted);
}

/* It takes further arguments, which on x64 are passed just as these are. */
typedef CURLcode OptionFunction(CURL *easy, CURLoption option, intptr_t value);

static OptionFunction *set_curl_option;
static long proxy_options;

static CURLcode note_proxy_options(CURL *easy, CURLoption option, intptr_t value)
{
    if (option == CURLOPT_PROXY_SSL_OPTIONS)
        proxy_options = (long)value;
    return set_curl_option(easy, option, value);
}

TEST(the_certificate_of_a_proxy_gets_the_same_rule)
{
    const char *url = secure_url();
    Vfs *vfs = start_net("");
    set_curl_option = (OptionFunction *)force(L"net.vfs.dll", "curl_easy_setopt",
                                              (AnyFunction *)note_proxy_options);
    (void)load(vfs, "net", url);
    CHECK_EQUAL(proxy_options, CURLSSLOPT_REVOKE_BEST_EFFORT);
}
