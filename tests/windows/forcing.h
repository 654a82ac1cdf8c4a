/* Makes one call of a plugin answer as Windows does, and Wine does not. */
#ifndef VFS_TEST_FORCING_H
#define VFS_TEST_FORCING_H

#include "windows_test.h"

typedef void AnyFunction(void);

/* Points the plugin's import of `name` at `stand_in`, for as long as the plugin is loaded. Gives
 * what it pointed at. */
AnyFunction *force(const wchar_t *plugin, const char *name, AnyFunction *stand_in);

#define FORCE(name, stand_in) force(L"disk.vfs.dll", #name, (AnyFunction *)(stand_in))

#endif
