# A built-in: part of libvfs itself.
manage_sources = %D%/change.c %D%/check.c %D%/folders.c %D%/inventory.c %D%/manage.h
