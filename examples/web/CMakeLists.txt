# A page that loads a pak and shows its pictures. docs/guides/web.md says how to build it.
cmake_minimum_required(VERSION 3.20)
project(gallery C)

foreach(variable XXHASH_FOLDER ZSTD_FOLDER LZ4_FOLDER)
  if(NOT IS_DIRECTORY "${${variable}}")
    message(FATAL_ERROR "Set ${variable} to the full path of that library's sources")
  endif()
endforeach()

# Paks need these three. libvfs finds them by the names of their targets.
add_library(xxhash STATIC "${XXHASH_FOLDER}/xxhash.c")
target_include_directories(xxhash SYSTEM PUBLIC "${XXHASH_FOLDER}")
file(GLOB zstd_sources "${ZSTD_FOLDER}/lib/common/*.c" "${ZSTD_FOLDER}/lib/*compress/*.c")
add_library(libzstd_static STATIC ${zstd_sources})
target_include_directories(libzstd_static SYSTEM PUBLIC "${ZSTD_FOLDER}/lib")
file(GLOB lz4_sources "${LZ4_FOLDER}/lib/*.c")
add_library(lz4_static STATIC ${lz4_sources})
target_include_directories(lz4_static SYSTEM PUBLIC "${LZ4_FOLDER}/lib")
target_compile_definitions(lz4_static PRIVATE XXH_NAMESPACE=LZ4_) # it has an xxHash of its own

set(VFS_PLUGINS "disk;pak;zstd;lz4" CACHE STRING "The plugins of libvfs to build")
add_subdirectory(../.. libvfs)
vfs_add_pak(gallery_data assets gallery.vfs)

add_executable(gallery gallery.c)
add_dependencies(gallery gallery_data)
target_link_libraries(gallery PRIVATE vfs::vfs idbfs.js)
target_link_options(gallery PRIVATE
  "--preload-file=${PROJECT_BINARY_DIR}/gallery.vfs@/gallery.vfs"
  "--pre-js=${PROJECT_SOURCE_DIR}/saves.js")
set_target_properties(gallery PROPERTIES
  LINK_DEPENDS "${PROJECT_BINARY_DIR}/gallery.vfs;${PROJECT_SOURCE_DIR}/saves.js")
configure_file(index.html index.html COPYONLY)
