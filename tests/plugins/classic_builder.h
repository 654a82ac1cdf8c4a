/* Small archives in the formats of the device "classic". */
#ifndef VFS_TEST_CLASSIC_BUILDER_H
#define VFS_TEST_CLASSIC_BUILDER_H

#include "test.h"

#define CLASSIC_TYPE_COUNT 5

extern const char *const classic_types[CLASSIC_TYPE_COUNT]; /* their extensions */

/* It holds A.ART, which is "one", and LONGNAME.MAP, which is "second". */
Bytes classic_archive(const char *type);

#endif
