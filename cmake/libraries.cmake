# Finds the libraries that plugins need. They go by their names in pkg-config, as in configure.ac.
include(CheckSymbolExists)

# For each: a header, the names of its file, and the targets that its own CMake files define.
set(library_libxxhash HEADER xxhash.h FILES xxhash TARGETS xxHash::xxhash xxhash)
set(library_libzstd HEADER zstd.h FILES zstd zstd_static
  TARGETS zstd::libzstd zstd::libzstd_static zstd::libzstd_shared libzstd_static libzstd_shared)
set(library_liblz4 HEADER lz4frame.h FILES lz4
  TARGETS LZ4::lz4 LZ4::lz4_static LZ4::lz4_shared lz4_static lz4_shared)
set(library_liblzma HEADER lzma.h FILES lzma TARGETS LibLZMA::LibLZMA liblzma::liblzma liblzma)
set(library_libdeflate HEADER libdeflate.h FILES deflate
  TARGETS libdeflate::libdeflate_static libdeflate::libdeflate_shared)
set(library_zlib HEADER zlib.h FILES z zlib TARGETS ZLIB::ZLIB zlibstatic zlib)
set(library_libbz2 HEADER bzlib.h FILES bz2 libbz2 TARGETS BZip2::BZip2)
set(library_libgcrypt HEADER gcrypt.h FILES gcrypt)
set(library_libutf8proc HEADER utf8proc.h FILES utf8proc TARGETS utf8proc::utf8proc utf8proc)
set(library_libarchive HEADER archive.h FILES archive TARGETS LibArchive::LibArchive)
set(library_libcurl HEADER curl/curl.h FILES curl libcurl TARGETS CURL::libcurl)
set(library_expat HEADER expat.h FILES expat libexpat TARGETS EXPAT::EXPAT expat::expat)
set(library_libmicrohttpd HEADER microhttpd.h FILES microhttpd)

# In a cross build, pkg-config would describe the wrong machine.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(PkgConfig QUIET)
endif()

function(vfs_is_too_old module least_version out)
  set(${out} FALSE PARENT_SCOPE)
  if(least_version AND PKG_CONFIG_FOUND AND NOT CMAKE_CROSSCOMPILING)
    pkg_check_modules(VFS_${module} QUIET ${module})
    if(VFS_${module}_FOUND AND VFS_${module}_VERSION VERSION_LESS least_version)
      set(${out} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# The folder in which a target finds its own header. Some, like zstd 1.5.4's, do not pass it on.
function(vfs_find_own_headers target header out)
  set(${out} "" PARENT_SCOPE)
  get_target_property(folders ${target} INCLUDE_DIRECTORIES)
  foreach(folder IN LISTS folders)
    if(EXISTS "${folder}/${header}")
      set(${out} "${folder}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Takes a need such as "libzstd >= 1.4". Sets `library` to a target or a file, or to nothing if there
# is none, and `headers` to the folder of its headers. The game's own target comes first.
function(vfs_find_library need library headers)
  string(REGEX MATCH "^([^ ]+)( >= )?(.*)" need "${need}")
  set(module ${CMAKE_MATCH_1})
  set(least_version "${CMAKE_MATCH_3}")
  if(NOT DEFINED library_${module})
    message(FATAL_ERROR "configure.ac names ${module}, so cmake/libraries.cmake must describe it")
  endif()
  cmake_parse_arguments(known "" HEADER "FILES;TARGETS" ${library_${module}})
  set(${library} "" PARENT_SCOPE)
  set(${headers} "" PARENT_SCOPE)

  foreach(target IN LISTS known_TARGETS)
    if(TARGET ${target})
      set(${library} ${target} PARENT_SCOPE)
      vfs_find_own_headers(${target} ${known_HEADER} folder)
      set(${headers} "${folder}" PARENT_SCOPE)
      return()
    endif()
  endforeach()

  find_path(VFS_${module}_INCLUDE_DIR ${known_HEADER})
  find_library(VFS_${module}_LIBRARY NAMES ${known_FILES})
  vfs_is_too_old(${module} "${least_version}" is_too_old)
  if(VFS_${module}_INCLUDE_DIR AND VFS_${module}_LIBRARY AND NOT is_too_old)
    set(${library} "${VFS_${module}_LIBRARY}" PARENT_SCOPE)
    set(${headers} "${VFS_${module}_INCLUDE_DIR}" PARENT_SCOPE)
  endif()
endfunction()

# xxHash's vector code needs a header and symbols that only some builds of it have. A target of the
# game's cannot be asked, since it is not built yet.
function(vfs_use_xxhash_dispatch target)
  vfs_find_library(libxxhash CMAKE_REQUIRED_LIBRARIES CMAKE_REQUIRED_INCLUDES)
  if(TARGET "${CMAKE_REQUIRED_LIBRARIES}")
    return()
  endif()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)
  check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h VFS_HAVE_XXH_DISPATCH)
  if(VFS_HAVE_XXH_DISPATCH)
    target_compile_definitions(${target} PRIVATE HAVE_XXH_DISPATCH)
  endif()
endfunction()
