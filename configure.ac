AC_PREREQ([2.69])
AC_INIT([libvfs], [0.2.0])
AC_CONFIG_SRCDIR([include/vfs.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])

# Each check ends with `rm -f core`, meant for a core dump, and would complain of our folder.
rm() {
    for rm_word; do
        shift
        test "x$rm_word" = xcore || set -- "$@" "$rm_word"
    done
    command rm "$@"
}

AM_INIT_AUTOMAKE([1.14 foreign subdir-objects serial-tests -Wall -Wno-portability-recursive])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([win32-dll dlopen disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

VFS_PLATFORM

AC_CHECK_HEADER([linux/openat2.h])
AM_CONDITIONAL([HAVE_LINUX_KERNEL], [test "$ac_cv_header_linux_openat2_h" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
VFS_WARNINGS([-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Wformat=2 -Wundef -Wvla
              -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])

VFS_CHECK_LTO

built_plugins="disk memory debug zip idtech"
VFS_PLUGIN([pak], [PAK], [libxxhash >= 0.8])
VFS_PLUGIN([zstd], [ZSTD], [libzstd >= 1.4])
VFS_PLUGIN([lz4], [LZ4], [liblz4])
VFS_PLUGIN([lzma], [LZMA], [liblzma >= 5.4])
VFS_PLUGIN([gzip], [DEFLATE], [libdeflate zlib])
VFS_PLUGIN([bzip2], [BZIP2], [libbz2],
    [AC_CHECK_HEADER([bzlib.h], [AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [found=yes])])
     AC_SUBST([BZIP2_CFLAGS]) AC_SUBST([BZIP2_LIBS], [-lbz2])])
VFS_PLUGIN([crypto], [CRYPTO], [libgcrypt >= 1.10])
VFS_PLUGIN([nocase], [NOCASE], [libutf8proc >= 2.2])
VFS_PLUGIN([archive], [ARCHIVE], [libarchive >= 3.6 liblzma >= 5.4 zlib libutf8proc >= 2.2 libbz2],
    [PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.6 liblzma >= 5.4 zlib libutf8proc >= 2.2],
        [AC_CHECK_HEADER([bzlib.h], [AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [found=yes])])],
        [found=no])])
VFS_PLUGIN([net], [NET], [libcurl >= 7.85 expat])
VFS_PLUGIN([serve], [SERVE], [libmicrohttpd >= 0.9.75 expat])
VFS_PLUGIN([update], [UPDATE], [libxxhash >= 0.8])
AS_IF([test "$enable_pak" = yes], [VFS_CHECK_XXH_DISPATCH])

VFS_STATIC_LIBRARY
VFS_PHYSFS

# What the installed vfs.conf says.
for plugin in $built_plugins; do
    AS_CASE([$plugin],
        [disk|memory|pak], [REQUIRED_PLUGINS="${REQUIRED_PLUGINS:+$REQUIRED_PLUGINS, }$plugin"],
        [OPTIONAL_PLUGINS="${OPTIONAL_PLUGINS:+$OPTIONAL_PLUGINS, }$plugin"])
done
AC_SUBST([REQUIRED_PLUGINS])
AC_SUBST([OPTIONAL_PLUGINS])

PKG_CHECK_MODULES([CUNIT], [cunit], [have_cunit=yes], [have_cunit=no])
AM_CONDITIONAL([HAVE_CUNIT], [test "$have_cunit$builds_shared" = yesyes])
AM_CONDITIONAL([FUZZING], [AS_CASE([$CFLAGS], [*fuzzer-no-link*], [true], [false])])

AC_CONFIG_FILES([Makefile vfs.pc etc/vfs.conf sdk/vfs-sdk.pc sdk/cmake/vfsConfigVersion.cmake])
AC_OUTPUT

AS_ECHO([""])
AS_ECHO(["Plugins built:    $built_plugins"])
AS_ECHO(["Plugins left out: ${left_out_plugins:-none}"])
AS_ECHO(["Drop-in PhysicsFS: $physfs_summary"])
AS_IF([test "$builds_shared" = no], [AS_ECHO(["Only the static library is built, so \"make check\" cannot run."])])
AS_IF([test "$have_cunit" = no], [AS_ECHO(["CUnit was not found, so \"make check\" cannot run."])])
