# More test files: tests_run_tests_SOURCES += tests/plugins/NAME.c
