tests_run_tests_SOURCES += tests/plugins/archive_builder.c tests/plugins/archive_builder.h
if !WINDOWS
tests_run_tests_SOURCES += tests/plugins/archive_7z.c tests/plugins/archive_iso.c
endif
