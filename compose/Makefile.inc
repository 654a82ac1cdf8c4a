# A built-in: part of libvfs itself.
compose_sources = %D%/compose.c %D%/compose.h %D%/environment.c %D%/include.c
if WINDOWS
compose_sources += %D%/windows_system.c
else
compose_sources += %D%/posix_system.c
endif
