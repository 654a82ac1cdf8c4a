# The example page, the tests of suites.txt for node, a page that blocks its main thread, and one
# that makes a key.
cmake_minimum_required(VERSION 3.20)
project(web_tests C)

get_filename_component(top "${PROJECT_SOURCE_DIR}/../../.." ABSOLUTE)
set(optional_plugins debug zip idtech zstd lz4 lzma gzip bzip2 crypto nocase update)
set(VFS_PLUGINS "disk;memory;pak;${optional_plugins}" CACHE STRING "" FORCE)
add_subdirectory("${top}/examples/web" example)

set(warnings -Wall -Wextra -Wconversion -Wshadow -Wcast-qual -Wundef -Wvla -Werror)
get_directory_property(targets DIRECTORY "${top}" BUILDSYSTEM_TARGETS)
foreach(target IN LISTS targets ITEMS gallery)
  target_compile_options(${target} PRIVATE ${warnings})
endforeach()
add_compile_options(${warnings})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS suites.txt)
file(STRINGS suites.txt sources REGEX "^[a-z]")
list(TRANSFORM sources REPLACE " .*" "")
list(REMOVE_DUPLICATES sources)
list(TRANSFORM sources PREPEND "${top}/")
list(JOIN optional_plugins ", " optional_plugins)
find_library(cunit cunit REQUIRED)
find_path(cunit_headers CUnit/CUnit.h REQUIRED)

add_executable(run-tests ${sources})
target_include_directories(run-tests PRIVATE "${top}/tests/support" "${top}/sdk")
target_include_directories(run-tests SYSTEM PRIVATE "${cunit_headers}")
target_compile_definitions(run-tests PRIVATE _GNU_SOURCE
  SOURCE_FOLDER="/sources" BUILD_FOLDER="/build" OPTIONAL_PLUGINS="${optional_plugins}")
target_link_libraries(run-tests PRIVATE vfs::vfs vfs::sdk xxhash "${cunit}")
target_link_options(run-tests PRIVATE -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -Wno-pthreads-mem-growth
  -Wl,--wrap=vfs_load_plugin "--embed-file=${top}/tests/formats@/sources/tests/formats"
  "--pre-js=${PROJECT_SOURCE_DIR}/environment.js")

foreach(page blocking keys)
  add_executable(${page} ${page}.c)
  target_link_libraries(${page} PRIVATE vfs::vfs)
  file(CONFIGURE OUTPUT ${page}.html CONTENT
    [[<link rel="icon" href="data:,"><p id="status">Loading...</p><script src="${page}.js"></script>]])
endforeach()
