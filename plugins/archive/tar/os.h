/* What reading a tar needs of a platform. */
#ifndef VFS_ARCHIVE_OS_H
#define VFS_ARCHIVE_OS_H

#include "vfs_plugin.h"

/* A character set for one thread to adopt for a while. The process's locale is never changed. */
typedef struct Charset Charset;

/* NULL when out of memory. */
Charset *charset_new_ascii(void);
void charset_free(Charset *charset);
/* Gives the one that the thread had, to adopt again afterwards. */
Charset *charset_adopt(Charset *charset);

#endif
