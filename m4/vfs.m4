# VFS_PLUGIN(name, VARIABLE, pkg-config modules, [another check, which sets found=yes])
# Builds the plugin if its libraries are found. --enable-name makes missing ones an error.
AC_DEFUN([VFS_PLUGIN], [
    AC_ARG_ENABLE([$1],
        [AS_HELP_STRING([--enable-$1], [require the $1 plugin, which needs $3])],
        [], [enable_$1=auto])
    found=no
    reason=disabled
    AS_IF([test "$enable_$1" != no], [
        reason="needs $3"
        m4_default([$4], [PKG_CHECK_MODULES([$2], [$3], [found=yes], [found=no])])])
    AS_IF([test "$enable_$1$found" = yesno], [AC_MSG_ERROR([the $1 plugin needs $3])])
    enable_$1=$found
    AS_IF([test "$enable_$1" = yes],
        [built_plugins="$built_plugins $1"],
        [left_out_plugins="${left_out_plugins:+$left_out_plugins, }$1 ($reason)"])
    AM_CONDITIONAL([BUILD_$2], [test "$enable_$1" = yes])
])

# VFS_WARNINGS(flags)
# Puts those that the compiler knows in WARNING_CFLAGS.
AC_DEFUN([VFS_WARNINGS], [
    saved_CFLAGS=$CFLAGS
    for flag in m4_normalize([$1]); do
        CFLAGS="$saved_CFLAGS -Werror $flag"
        AC_COMPILE_IFELSE([AC_LANG_SOURCE([int probe;])], [WARNING_CFLAGS="$WARNING_CFLAGS $flag"])
    done
    CFLAGS=$saved_CFLAGS
    AC_SUBST([WARNING_CFLAGS])
])

# xxHash's vector code needs a header and symbols that only some builds of it have.
AC_DEFUN([VFS_CHECK_XXH_DISPATCH], [
    saved_CFLAGS=$CFLAGS
    saved_LIBS=$LIBS
    CFLAGS="$CFLAGS $PAK_CFLAGS"
    LIBS="$PAK_LIBS $LIBS"
    AC_MSG_CHECKING([whether xxHash picks its vector code at run time])
    AC_LINK_IFELSE(
        [AC_LANG_PROGRAM([#include <xxh_x86dispatch.h>], [return (int)XXH3_64bits("", 0);])],
        [AC_MSG_RESULT([yes])
         AC_DEFINE([HAVE_XXH_DISPATCH], [1], [xxHash has xxh_x86dispatch.h])],
        [AC_MSG_RESULT([no])])
    CFLAGS=$saved_CFLAGS
    LIBS=$saved_LIBS
])

# A lookup crosses a dozen small files; optimising them together takes a third off its time.
AC_DEFUN([VFS_CHECK_LTO], [
    AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [do not optimise at link time])])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror -flto=auto"
    AS_IF([test "$enable_lto" != no],
        [AC_LINK_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])], [LTO_CFLAGS=-flto=auto])])
    CFLAGS=$saved_CFLAGS
    AC_SUBST([LTO_CFLAGS])
])

# --with-static=disk,pak also builds libvfs-static.a with those plugins in it. With
# --disable-shared, or where there is no dlopen, it is the only library that is built.
AC_DEFUN([VFS_STATIC_LIBRARY], [
    AC_ARG_WITH([static],
        [AS_HELP_STRING([--with-static=PLUGINS],
            [also build a static library with these plugins in it, as in disk,pak,zstd,lz4; default: all])],
        [], [with_static=no])
    builds_shared=$enable_shared
    AS_IF([test "$has_dlopen" = no], [builds_shared=no])
    AS_IF([test "$builds_shared$with_static" = nono],
        [AC_MSG_ERROR([with no shared libraries or no dlopen, libvfs needs --with-static])])
    AC_SUBST([builds_shared])
    AM_CONDITIONAL([SHARED], [test "$builds_shared" = yes])

    AS_CASE([$with_static],
        [no], [STATIC_PLUGINS=],
        [yes], [STATIC_PLUGINS=$built_plugins],
        [STATIC_PLUGINS=$(AS_ECHO(["$with_static"]) | tr , ' ')])
    for plugin in $STATIC_PLUGINS; do
        AS_CASE([" $built_plugins "], [*" $plugin "*], [],
            [AC_MSG_ERROR([--with-static names $plugin, but the plugins built are: $built_plugins])])
        STATIC_STAMPS="$STATIC_STAMPS static/$plugin.stamp"
        STATIC_LIBADD="$STATIC_LIBADD \$(plugins_${plugin}_la_LIBADD)"
    done
    AC_SUBST([STATIC_STAMPS])
    AC_SUBST([STATIC_LIBADD])
    AC_SUBST([STATIC_PLUGINS])
    AM_CONDITIONAL([BUILD_STATIC], [test -n "$STATIC_PLUGINS"])
])
