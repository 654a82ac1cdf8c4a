if !WINDOWS
tests_run_tests_SOURCES += tests/plugins/stream_checks.c
endif
