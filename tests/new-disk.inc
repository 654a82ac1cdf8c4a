tests_run_tests_SOURCES += tests/stacks/overwriting.c
if WINDOWS
tests_run_tests_SOURCES += tests/windows/forced.c
else
tests_run_tests_SOURCES += \
    tests/plugins/disk.h tests/plugins/disk_access.c tests/plugins/disk_rename.c
endif
