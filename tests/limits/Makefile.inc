tests_run_tests_SOURCES += \
    %D%/archives.c %D%/claims.c %D%/core.c %D%/limit.c %D%/limit.h %D%/paks.c %D%/terminal.c \
    %D%/sites.c %D%/twins.c %D%/web.c
