tests_run_tests_SOURCES += tests/sdk/table.c
if !WINDOWS
tests_run_tests_SOURCES += \
    tests/plugins/net_versions.c tests/plugins/stream_checks.c tests/tools/serve_secrets.c
endif
