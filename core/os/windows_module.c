#include "os.h"
#include "vfs_host_path.h"

/* A plugin's own DLLs may lie beside it or the program, never in the current folder or on PATH. */
#define SEARCH_FLAGS (LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)

void *os_module_open(const char *absolute_path, char *problem)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    DWORD old_mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &old_mode); /* no dialog box for a bad file */
    void *module = NULL;
    if (vfs_path_to_windows(absolute_path, path))
        module = LoadLibraryExW(path, NULL, SEARCH_FLAGS);
    DWORD error = GetLastError();
    SetThreadErrorMode(old_mode, NULL);
    if (module)
        return module;
    VfsWindowsMessage message = vfs_windows_message(error);
    const char *cause = message.text;
    if (error == ERROR_MOD_NOT_FOUND)
        cause = "a DLL that it needs is neither beside it nor beside the program";
    if (error == ERROR_BAD_EXE_FORMAT)
        cause = "it, or a DLL that it needs, is not a DLL for this kind of processor";
    (void)snprintf(problem, VFS_MAX_PATH_BYTES, "%s: %s", absolute_path, cause);
    return NULL;
}

VfsPluginEntry *os_module_entry(void *module, const char *symbol)
{
    return (VfsPluginEntry *)(void (*)(void))GetProcAddress(module, symbol);
}

void os_module_close(void *module)
{
    FreeLibrary(module);
}

const VfsLinkedPlugin *os_linked_plugins(void)
{
    return NULL;
}

/* Programs are put anywhere, so the file of that name beside the library stands for it. */
void os_installed_path(const char *configured, char *out)
{
    static const wchar_t within_library = 0;
    DWORD flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE library = NULL;
    wchar_t wide[VFS_MAX_PATH_BYTES];
    DWORD units = 0;
    if (GetModuleHandleExW(flags, &within_library, &library))
        units = GetModuleFileNameW(library, wide, VFS_MAX_PATH_BYTES);
    if (units == 0 || units >= VFS_MAX_PATH_BYTES || !vfs_path_from_windows(wide, out)) {
        out[0] = '\0';
        return;
    }
    size_t folder_bytes = (size_t)(strrchr(out, '/') - out);
    (void)snprintf(out + folder_bytes, VFS_MAX_PATH_BYTES - folder_bytes, "%s",
                   strrchr(configured, '/'));
}
