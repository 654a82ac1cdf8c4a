# Where time_t has 32 bits, stat fails on a file dated after 2038. glibc 2.34 and later can widen it.
# Other libraries keep the narrow one, so a file that takes a time_t from them has to undo this.
AC_DEFUN([VFS_WIDE_TIME], [
    AC_COMPILE_IFELSE(
        [AC_LANG_PROGRAM([#include <time.h>], [switch (0) { case 0: case sizeof(time_t) == 8:; }])], [],
        [AC_DEFINE([_TIME_BITS], [64], [Ask for a time_t of 64 bits])
         AC_DEFINE([LIBRARIES_HAVE_NARROW_TIME], [1], [Other libraries have a time_t of 32 bits])])
])
