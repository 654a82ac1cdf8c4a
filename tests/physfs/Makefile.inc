if BUILD_PHYSFS
TEST_CPPFLAGS += $(PHYSFS_CFLAGS)
tests_run_tests_SOURCES += \
    %D%/classic.c %D%/reading.c \
    %D%/extras.c %D%/library.c %D%/library.h %D%/sequences.c %D%/text.c
endif

EXTRA_DIST += %D%/allegro.c %D%/games.sh %D%/menus.sh %D%/screen.sh %D%/supertux.sh %D%/warzone.sh
EXTRA_DIST += %D%/download.sh %D%/small_game.c %D%/small_game.sh
