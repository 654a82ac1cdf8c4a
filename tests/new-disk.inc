if !WINDOWS
tests_run_tests_SOURCES += tests/plugins/disk.h
endif
