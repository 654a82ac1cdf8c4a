/* Who may use a file that replaces another: never anyone who could not use the old one. */
#include "windows_disk.h"

#include <aclapi.h>

static DWORD allow_only_this_user(Rights *rights)
{
    union {
        TOKEN_USER user;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } answer;
    HANDLE token = NULL;
    DWORD bytes = 0;
    ACL *list = &rights->allowed.list;
    DWORD error = error_unless(
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
        GetTokenInformation(token, TokenUser, &answer, sizeof answer, &bytes) &&
        InitializeAcl(list, sizeof rights->allowed, ACL_REVISION) &&
        AddAccessAllowedAce(list, ACL_REVISION, FILE_ALL_ACCESS, answer.user.User.Sid) &&
        InitializeSecurityDescriptor(&rights->own, SECURITY_DESCRIPTOR_REVISION) &&
        SetSecurityDescriptorDacl(&rights->own, TRUE, list, FALSE) &&
        SetSecurityDescriptorControl(&rights->own, SE_DACL_PROTECTED, SE_DACL_PROTECTED));
    descriptor_close(&token);
    rights->attributes.lpSecurityDescriptor = &rights->own;
    return error;
}

static DWORD read_list(const Place *target, void **out)
{
    HANDLE old = NULL;
    DWORD error = place_open(target, READ_CONTROL, &old);
    if (error == 0)
        error = GetSecurityInfo(old, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, NULL,
                                NULL, out);
    descriptor_close(&old);
    return error;
}

DWORD rights_choose(const Place *target, bool is_private, Rights *out)
{
    *out = (Rights){.attributes.nLength = sizeof out->attributes};
    if (is_private)
        return allow_only_this_user(out);
    if (!target->is_taken)
        return 0;
    DWORD error = read_list(target, &out->of_old_file);
    if (error_means_unsupported(error) || error_means_absent(error)) /* FAT has no lists */
        return 0;
    if (error != 0)
        return allow_only_this_user(out);
    /* Otherwise Windows would add the folder's entries, which a file that was moved here lacks. */
    out->attributes.lpSecurityDescriptor = out->of_old_file;
    return error_unless(
        SetSecurityDescriptorControl(out->of_old_file, SE_DACL_PROTECTED, SE_DACL_PROTECTED));
}

/* This call stores the list as it is, so the file follows its folder again if the old one did.
 * A share may refuse it, and the file then keeps the list that it was made with. */
void rights_copy(const Place *target, HANDLE file)
{
    void *list = NULL;
    if (!target->is_taken || read_list(target, &list) != 0)
        return;
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD revision = 0;
    if (GetSecurityDescriptorControl(list, &control, &revision) &&
        (control & SE_DACL_AUTO_INHERITED))
        (void)SetSecurityDescriptorControl(list, SE_DACL_AUTO_INHERIT_REQ,
                                           SE_DACL_AUTO_INHERIT_REQ);
    wchar_t path[VFS_WIDE_PATH_UNITS];
    HANDLE again = NULL;
    if (own_path(file, path) == 0 && wide_open(path, WRITE_DAC, 0, &again) == 0)
        (void)SetKernelObjectSecurity(again, DACL_SECURITY_INFORMATION, list);
    descriptor_close(&again);
    LocalFree(list);
}
