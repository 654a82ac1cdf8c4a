/* Calls either the real PhysicsFS or the drop-in, both loaded into this process. */
#ifndef VFS_TEST_PHYSFS_LIBRARY_H
#define VFS_TEST_PHYSFS_LIBRARY_H

#include "test.h"

#define PHYSFS_DEPRECATED
#include <physfs.h>

#if PHYSFS_VER_MAJOR == 3 && PHYSFS_VER_MINOR < 2
int PHYSFS_setRoot(const char *archive, const char *subdir);
#endif

/* Loads both, and puts a vfs.conf with these sections beside the drop-in, which is then in use. */
void load_libraries(const char *sections);
void use_real(void);
void use_drop_in(void);

typedef void AnyFunction(void);
AnyFunction *find_function(const char *name);
#define CALL(name) ((__typeof__(&PHYSFS_##name))find_function("PHYSFS_" #name))

const char *joined_names(char **names); /* with a space after each; frees the list */

#endif
