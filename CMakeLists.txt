# For those who embed or package libvfs: see docs/guides/cmake.md. The version, the plugins and every list
# of files are read from configure.ac and the Makefile.inc files, so none is repeated here.
cmake_minimum_required(VERSION 3.20...3.25)

include(cmake/autotools.cmake)
vfs_read_configure()
project(libvfs VERSION ${PACKAGE_VERSION} LANGUAGES C)

string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" is_top_level)
option(VFS_INSTALL "Give libvfs install rules" ${is_top_level})
set(VFS_PLUGINS "${VFS_PLUGINS}" CACHE STRING "The plugins to build; if empty, all that can be")
set(VFS_DEFAULT_CONFIG "${VFS_DEFAULT_CONFIG}" CACHE FILEPATH "The vfs.conf for the shared library")
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
include(cmake/platform.cmake)
include(cmake/libraries.cmake)
include(cmake/plugins.cmake)
include(cmake/core.cmake)
include(sdk/cmake/vfsFunctions.cmake)

foreach(folder sdk adapters async compose edit manage plugins/tree core tools)
  vfs_read_makefile(${folder})
endforeach()
foreach(name IN LISTS known_plugins)
  vfs_read_makefile(plugins/${name})
endforeach()

# A game sees copies of the public headers, since private ones such as text.h lie beside them.
foreach(header IN LISTS am_include_HEADERS)
  get_filename_component(name ${header} NAME)
  configure_file(${header} include/${name} COPYONLY)
endforeach()
set(public_headers "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
                   "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

add_library(vfs_sdk STATIC)
foreach(part IN LISTS am_sdk_parts)
  string(MAKE_C_IDENTIFIER ${part} part)
  target_sources(vfs_sdk PRIVATE ${am_${part}_SOURCES})
endforeach()
target_include_directories(vfs_sdk INTERFACE ${public_headers})
target_link_libraries(vfs_sdk PRIVATE ${iconv_libraries})
set_target_properties(vfs_sdk PROPERTIES OUTPUT_NAME vfs-sdk EXPORT_NAME sdk)
add_library(vfs::sdk ALIAS vfs_sdk)

vfs_choose_plugins(plugins)
vfs_add_core("${plugins}")
target_include_directories(vfs INTERFACE ${public_headers})
add_library(vfs::vfs ALIAS vfs)
foreach(name IN LISTS plugins)
  vfs_add_own_plugin(${name})
endforeach()

# Within a game's build, it is compiled only if something uses it.
add_executable(vfs_command ${am_tools_vfs_SOURCES})
target_link_libraries(vfs_command PRIVATE vfs ${thread_libraries})
set_target_properties(vfs_command PROPERTIES
  OUTPUT_NAME vfs EXPORT_NAME command RUNTIME_OUTPUT_DIRECTORY "${command_folder}"
  PDB_NAME vfs-command EXCLUDE_FROM_ALL $<NOT:$<BOOL:${VFS_INSTALL}>>)
add_executable(vfs::command ALIAS vfs_command)

if(VFS_INSTALL)
  include(cmake/install.cmake)
endif()
