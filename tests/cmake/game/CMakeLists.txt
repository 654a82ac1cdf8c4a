# A game outside the tree. It takes libvfs from the folder VFS_FOLDER, from the repository VFS_URL,
# or from an installation.
cmake_minimum_required(VERSION 3.20)
project(game C)

# Stands for an xxHash that the game builds itself. Like zstd's, it does not pass its include folder on.
if(XXHASH_HEADER)
  configure_file(${XXHASH_HEADER} xxhash/xxhash.h COPYONLY)
  file(CONFIGURE OUTPUT xxhash.c
    CONTENT "#define XXH_STATIC_LINKING_ONLY\n#define XXH_IMPLEMENTATION\n#include <xxhash.h>\n")
  add_library(xxhash STATIC ${PROJECT_BINARY_DIR}/xxhash.c)
  target_include_directories(xxhash PRIVATE ${PROJECT_BINARY_DIR}/xxhash)
  set_target_properties(xxhash PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

if(VFS_FOLDER)
  add_subdirectory(${VFS_FOLDER} vfs)
elseif(VFS_URL)
  include(FetchContent)
  FetchContent_Declare(vfs GIT_REPOSITORY ${VFS_URL} GIT_TAG release)
  FetchContent_MakeAvailable(vfs)
else()
  find_package(vfs 0.2 REQUIRED)
endif()

add_executable(game game.c)
target_link_libraries(game PRIVATE vfs::vfs)
vfs_add_pak(game_data "assets [1]" data/base.vfs ${PACK_OPTIONS})
