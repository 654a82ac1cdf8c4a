tests_run_tests_SOURCES += \
    %D%/history.c %D%/publish.c %D%/repair.c %D%/routes.c %D%/site.c %D%/site.h %D%/trust.c
if !WINDOWS
tests_run_tests_SOURCES += \
    %D%/commands.c %D%/kills.c %D%/live.c %D%/requests.c %D%/server.c %D%/server.h
endif
