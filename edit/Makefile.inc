# A built-in: part of libvfs itself.
edit_sources = %D%/edit.c %D%/edit.h %D%/flush.c %D%/rewrite.c
