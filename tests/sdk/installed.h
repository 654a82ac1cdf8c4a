/* For tests of an installed libvfs, in the prefix that VFS_TEST_PREFIX names. */
#ifndef VFS_TEST_INSTALLED_H
#define VFS_TEST_INSTALLED_H

#include "test.h"

#define STRICT " -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror "

/* Points the shell at the prefix, as $PREFIX, and away from the build. False, and a skip, without a
 * prefix or if the shell line `requirement` fails. $SOURCES is the top of the source. */
bool use_installed(const char *requirement);

/* Does what a page under docs/ tells its reader to, by the rules in guide.awk, and leaves the
 * script in steps.sh. "${user_data}" is the folder "home". Call use_installed first. */
void follow_guide(const char *page);

#endif
