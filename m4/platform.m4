# What differs between POSIX and Windows: where things are installed, and how they are linked.
AC_DEFUN([VFS_PLATFORM], [
    AS_CASE([$host_os], [mingw*], [is_windows=yes], [is_windows=no])
    AM_CONDITIONAL([WINDOWS], [test "$is_windows" = yes])
    AM_CONDITIONAL([WEB], [test "$host_os" = emscripten])
    AS_IF([test "$is_windows" = yes], [
        AC_DEFINE([_WIN32_WINNT], [0x0A000002], [Declare what Windows 10, version 1607, has])
        AC_DEFINE([WIN32_LEAN_AND_MEAN], [1], [Keep windows.h small])
        MODULE_LDFLAGS='-shrext .vfs.dll'
        # The library looks for vfs.conf and the plugins beside its own DLL.
        sysconfdir='${bindir}'
        plugindir='${bindir}/plugins'
    ], [
        plugindir='${libdir}/vfs'
        AS_CASE([$host_os],
            [darwin*], [MODULE_LDFLAGS='-shrext .dylib'], [RESIDENT_LDFLAGS=-Wl,-z,nodelete])
        VFS_WIDE_TIME
        saved_LIBS=$LIBS
        AC_SEARCH_LIBS([dlopen], [dl], [], [has_dlopen=no])
        DL_LIBS=$LIBS
        LIBS=$saved_LIBS
        AC_SEARCH_LIBS([iconv_open], [iconv], [], [AC_MSG_ERROR([the zip plugin needs iconv])])
        ICONV_LIBS=$LIBS
        LIBS=$saved_LIBS
    ])
    AS_CASE([$host_os], [darwin*], [], [PLT_CFLAGS=-fno-plt])
    AC_SUBST([PLT_CFLAGS])
    AC_SUBST([plugindir])
    AC_SUBST([DL_LIBS])
    AC_SUBST([ICONV_LIBS])
    AC_SUBST([MODULE_LDFLAGS])
    AC_SUBST([RESIDENT_LDFLAGS])
])
