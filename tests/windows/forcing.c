#include "forcing.h"

#include <winioctl.h>

AnyFunction *force(const wchar_t *plugin, const char *name, AnyFunction *stand_in)
{
    char *base = (char *)GetModuleHandleW(plugin);
    CHECK(base);
    const IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)(void *)base)->e_lfanew);
    DWORD imports =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(base + imports); library->Name; library++) {
        const IMAGE_THUNK_DATA *names = (void *)(base + library->OriginalFirstThunk);
        AnyFunction **slots = (void *)(base + library->FirstThunk);
        for (size_t i = 0; names[i].u1.AddressOfData; i++) {
            const char *imported = base + names[i].u1.AddressOfData + sizeof(WORD);
            if (IMAGE_SNAP_BY_ORDINAL(names[i].u1.Ordinal) || strcmp(imported, name) != 0)
                continue;
            DWORD protection = 0;
            CHECK(VirtualProtect(&slots[i], sizeof *slots, PAGE_READWRITE, &protection));
            AnyFunction *replaced = slots[i];
            slots[i] = stand_in;
            return replaced;
        }
    }
    test_fail(__FILE__, __LINE__, "the plugin does not import %s", name);
}

static BOOL WINAPI grant_oplocks(HANDLE file, DWORD code, void *in, DWORD in_bytes, void *out,
                                 DWORD out_bytes, DWORD *got, OVERLAPPED *request)
{
    if (code != FSCTL_REQUEST_OPLOCK)
        return DeviceIoControl(file, code, in, in_bytes, out, out_bytes, got, request);
    SetLastError(ERROR_IO_PENDING);
    return FALSE;
}

void force_oplocks(void)
{
    if (GetModuleHandleW(L"disk.vfs.dll"))
        FORCE(DeviceIoControl, grant_oplocks);
}
