# A built-in: part of libvfs itself.
async_sources = \
    %D%/async.c %D%/async.h %D%/background.c \
    %D%/arena.c %D%/huge_pages.c %D%/huge_pages.h %D%/shared_read.c %D%/sort.c \
    %D%/batch.c %D%/gate.c %D%/plan.c %D%/queue.c %D%/request.c \
    %D%/submit.c %D%/tasks.c %D%/thread.h %D%/transfer.c %D%/window.c %D%/workers.c %D%/workers.h
if WINDOWS
async_sources += %D%/windows_thread.c
else
if WEB
async_sources += %D%/web_thread.c
else
async_sources += %D%/posix_thread.c
endif
endif
