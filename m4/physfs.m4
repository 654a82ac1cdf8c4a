# The drop-in PhysicsFS takes the real one's header, and links to nothing of it.
AC_DEFUN([VFS_PHYSFS], [
    physfs_summary="left out (needs Linux or Windows, physfs.h 3.0 and libutf8proc)"
    AS_CASE([$host_os], [linux* | mingw*], [
        PKG_CHECK_MODULES([PHYSFS], [physfs >= 3.0],
            [PKG_CHECK_MODULES([UTF8PROC], [libutf8proc >= 2.2], [physfs_summary=built], [:])], [:])
    ])
    AM_CONDITIONAL([BUILD_PHYSFS], [test "$physfs_summary" = built])
    AC_CONFIG_FILES([adapters/physfs/vfs-physfs.pc adapters/physfs/vfs-physfs-static.pc])
])
