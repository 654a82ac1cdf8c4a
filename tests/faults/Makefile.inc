tests_run_tests_LDADD += $(DL_LIBS)
tests_run_tests_SOURCES += \
    %D%/drive.c %D%/drive.h %D%/lesser_drives.c \
    %D%/patching.c \
    %D%/updating.c \
    %D%/fault.c %D%/fault.h %D%/reading.c %D%/packing.c %D%/resources.c %D%/resources.h \
    %D%/round.c %D%/round.h %D%/saving.c %D%/scenarios.h %D%/soak.c %D%/soak.h \
    %D%/soak_player.c %D%/sweeps.c %D%/system_calls.c %D%/world.c
