# Headers alone, so that libvfs links to none of the libraries that they serve.
include_HEADERS += %D%/vfs.hpp %D%/vfs_freetype.h %D%/vfs_sdl.h %D%/vfs_sdl3.h %D%/vfs_stdio.h
