/* No free program writes RAR archives, so they are built here, with the simplest codes. */
#ifndef VFS_TEST_RAR_BUILDER_H
#define VFS_TEST_RAR_BUILDER_H

#include "zip_builder.h"

#define SOLID_4 0x10
#define MAIN_5 LITERAL("\1\0\0")
#define SOLID_MAIN_5 LITERAL("\1\0\4")

typedef struct Member {
    const char *name;
    Bytes content;
    bool is_compressed;
    bool is_solid;  /* then its first 8 bytes are the last 4 of the file before, twice */
    unsigned flags; /* more of them: for RAR 5, in the field on compression */
    Bytes extra;    /* RAR 5: its records. RAR 4: what follows the name's NUL. */
} Member;

Bytes rar_4(unsigned main_flags, const Member *members, size_t count);
Bytes rar_5(Bytes first_header, const Member *members, size_t count);
/* Makes the checksums of the headers right again. */
void rar_repair(Bytes archive);

#endif
