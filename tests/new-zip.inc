# More test files: tests_run_tests_SOURCES += tests/plugins/NAME.c
if !WINDOWS
tests_run_tests_SOURCES += \
    tests/plugins/archive_names.c tests/plugins/zip_checks.c tests/plugins/zip_large.c \
    tests/plugins/zip_names.c
endif
