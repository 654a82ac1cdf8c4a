# The functions that come with libvfs, whether it is installed or part of a game's build.
cmake_policy(VERSION 3.12...3.25)

# vfs_add_plugin(NAME SOURCE...)
# Adds a target that builds NAME.so or NAME.vfs.dll.
function(vfs_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE vfs::sdk)
  set_target_properties(${name} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  if(WIN32)
    set_target_properties(${name} PROPERTIES SUFFIX ".vfs.dll")
  elseif(APPLE)
    set_target_properties(${name} PROPERTIES SUFFIX ".dylib")
  endif()
endfunction()

# vfs_add_pak(TARGET FOLDER PAK [OPTION...])
# Adds a target that runs `vfs pack FOLDER PAK OPTION...` when an asset is changed, added or removed.
function(vfs_add_pak target folder pak)
  get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  get_filename_component(pak "${pak}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(pak_folder "${pak}" DIRECTORY)
  if(NOT IS_DIRECTORY "${folder}")
    message(FATAL_ERROR "vfs_add_pak: there is no folder ${folder}")
  endif()

  set(command $<TARGET_FILE:vfs::command>)
  if(CMAKE_CROSSCOMPILING)
    find_program(VFS_COMMAND vfs NO_CMAKE_FIND_ROOT_PATH DOC "A vfs that runs on this machine")
    if(NOT VFS_COMMAND)
      message(FATAL_ERROR "vfs_add_pak: set VFS_COMMAND to a vfs program that runs on this machine")
    endif()
    set(command "${VFS_COMMAND}")
  endif()

  # A script compares the assets at each build. As dependencies, they would not show a file that was
  # removed or put back with its old time, and make and Ninja cannot spell every name.
  add_custom_target(${target} ALL
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${pak_folder}"
    COMMAND "${CMAKE_COMMAND}" "-Dfolder=${folder}" "-Dpak=${pak}" "-Dcommand=${command}"
      "-Doptions=${ARGN}" "-Drecord=${CMAKE_CURRENT_BINARY_DIR}/${target}.assets"
      -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/vfsPack.cmake"
    BYPRODUCTS "${pak}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Looking for changes in ${folder}"
    VERBATIM)
endfunction()
