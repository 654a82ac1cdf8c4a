# The build step of vfs_add_pak. It packs `folder` into `pak` with `command` and `options`, unless
# the file `record` shows that nothing has changed since the last time.
cmake_minimum_required(VERSION 3.20)

# A folder's name is no pattern.
string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${folder}")
file(GLOB_RECURSE assets FOLLOW_SYMLINKS LIST_DIRECTORIES TRUE RELATIVE "${folder}" "${pattern}/*")

# Brackets mean something in a CMake list, so names pass through the loop without them. A name with
# a semicolon is already split in two. Its halves are not found, and then the folder is packed.
string(ASCII 1 opening)
string(ASCII 2 closing)
string(REPLACE "[" "${opening}" assets "${assets}")
string(REPLACE "]" "${closing}" assets "${assets}")

set(state "${folder}\n${options}\n")
set(is_certain TRUE)
foreach(asset IN LISTS assets)
  string(REPLACE "${opening}" "[" path "${folder}/${asset}")
  string(REPLACE "${closing}" "]" path "${path}")
  if(NOT EXISTS "${path}")
    set(is_certain FALSE)
  elseif(IS_DIRECTORY "${path}")
    string(APPEND state "${asset}/\n")
  else()
    file(SIZE "${path}" size)
    file(TIMESTAMP "${path}" time "%s.%f" UTC)
    string(APPEND state "${asset} ${size} ${time}\n")
    # Before 3.23, CMake gives whole seconds, but this comparison is finer.
    if(NOT "${record}" IS_NEWER_THAN "${path}")
      set(is_certain FALSE)
    endif()
  endif()
endforeach()

if(is_certain AND EXISTS "${pak}" AND EXISTS "${record}")
  file(READ "${record}" recorded)
  if(state STREQUAL recorded)
    return()
  endif()
endif()

message(STATUS "Packing ${pak}")
file(REMOVE "${record}")
file(WRITE "${record}.new" "${state}")
execute_process(COMMAND "${command}" -q pack "${folder}" "${pak}" ${options}
  COMMAND_ERROR_IS_FATAL ANY)
file(RENAME "${record}.new" "${record}")
