# More test files: tests_run_tests_SOURCES += tests/plugins/NAME.c
tests_run_tests_SOURCES += \
    tests/core/layer_model.c tests/core/layer_model.h tests/core/random_mounts.c
if !WINDOWS
tests_run_tests_SOURCES += tests/core/odd_layers.c
endif
