# Emscripten gives a program 64 KiB of stack, which is too little for libvfs. A setting from a library
# would override the game's own, so libvfs makes one only if the whole project has none.

# Whether the linker's flags in the folder, or in one below it, give a size for the stack.
function(vfs_find_stack_size folder out)
  get_directory_property(flags DIRECTORY "${folder}" DEFINITION CMAKE_EXE_LINKER_FLAGS)
  get_directory_property(compiler_flags DIRECTORY "${folder}" DEFINITION CMAKE_C_FLAGS)
  get_directory_property(cxx_flags DIRECTORY "${folder}" DEFINITION CMAKE_CXX_FLAGS)
  string(APPEND flags " ${compiler_flags} ${cxx_flags}")
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    foreach(property LINK_FLAGS LINK_OPTIONS LINK_LIBRARIES INTERFACE_LINK_OPTIONS
            INTERFACE_LINK_LIBRARIES)
      get_target_property(value ${target} ${property})
      string(APPEND flags " ${value}")
    endforeach()
  endforeach()
  set(is_found FALSE)
  if(flags MATCHES "[^_]STACK_SIZE=|TOTAL_STACK=")
    set(is_found TRUE)
  endif()

  get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    if(NOT is_found)
      vfs_find_stack_size("${subfolder}" is_found)
    endif()
  endforeach()
  set(${out} ${is_found} PARENT_SCOPE)
endfunction()

function(vfs_set_default_stack_size)
  vfs_find_stack_size("${CMAKE_SOURCE_DIR}" is_found)
  if(NOT is_found)
    set_property(TARGET vfs APPEND PROPERTY
      INTERFACE_LINK_OPTIONS "$<BUILD_INTERFACE:-sSTACK_SIZE=1MB>")
  endif()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL vfs_set_default_stack_size)
