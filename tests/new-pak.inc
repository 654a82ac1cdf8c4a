if !WINDOWS
tests_run_tests_SOURCES += tests/plugins/pak_safety.c tests/tools/interruption.c
endif
