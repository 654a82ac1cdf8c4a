# The target `vfs`: the core and its built-ins.

# Compiled as one file, the core's inner names are static, and calls between its parts are inlined.
function(vfs_write_one_file path)
  set(sources ${am_core_libcore_la_SOURCES} ${am_libvfs_la_SOURCES})
  list(FILTER sources INCLUDE REGEX "\\.c$")
  if(NOT BUILD_SHARED_LIBS)
    list(TRANSFORM sources REPLACE "(posix|windows)_module" static_module)
  endif()

  # The platform's files come last, since <windows.h> defines many macros.
  set(platform_sources ${sources})
  list(FILTER platform_sources INCLUDE REGEX "(posix|web|windows)_")
  list(REMOVE_ITEM sources ${platform_sources})
  set(text "")
  foreach(source IN LISTS sources platform_sources)
    string(APPEND text "#include \"${PROJECT_SOURCE_DIR}/${source}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT "${path}" CONTENT "@text@" @ONLY)
endfunction()

# The shared library reads the vfs.conf that lies beside it.
function(vfs_write_default_config plugins)
  set(required ${plugins})
  set(optional ${plugins})
  list(FILTER required INCLUDE REGEX "^(disk|memory|pak)$")
  list(REMOVE_ITEM optional ${required})
  list(JOIN required ", " REQUIRED_PLUGINS)
  list(JOIN optional ", " OPTIONAL_PLUGINS)
  if(NOT "net" IN_LIST plugins)
    set(BUILD_NET_TRUE "#")
  endif()
  configure_file(etc/vfs.conf.in etc/vfs.conf @ONLY)

  set(config "${PROJECT_BINARY_DIR}/etc/vfs.conf")
  if(VFS_DEFAULT_CONFIG)
    set(config "${VFS_DEFAULT_CONFIG}")
  endif()
  file(GENERATE OUTPUT "$<TARGET_FILE_DIR:vfs>/vfs.conf" INPUT "${config}")
endfunction()

function(vfs_add_core plugins)
  vfs_write_one_file("${PROJECT_BINARY_DIR}/libvfs-one-file.c")
  add_library(vfs "${PROJECT_BINARY_DIR}/libvfs-one-file.c")
  target_include_directories(vfs BEFORE PRIVATE include core)
  target_link_libraries(vfs PRIVATE ${thread_libraries})
  get_filename_component(installed_plugins "${plugindir}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  target_compile_definitions(vfs PRIVATE VFS_AS_ONE_FILE
    VFS_CONFIG_FILE="${config_destination}/vfs.conf" VFS_PLUGIN_FOLDER="${installed_plugins}")

  if(NOT BUILD_SHARED_LIBS)
    # In a file, since not every generator can pass parentheses on a command line.
    list(TRANSFORM plugins REPLACE ".+" "PLUGIN(\\0)")
    list(JOIN plugins " " linked)
    file(CONFIGURE OUTPUT private/linked_plugins.h CONTENT "#define LINKED_PLUGINS ${linked}\n")
    vfs_include_first(vfs "${PROJECT_BINARY_DIR}/private/linked_plugins.h")
    target_compile_definitions(vfs PUBLIC VFS_API=)
    target_link_libraries(vfs PRIVATE vfs_sdk)
    return()
  endif()

  target_compile_definitions(vfs PRIVATE VFS_API=VFS_EXPORT)
  target_link_libraries(vfs PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(vfs PROPERTIES VERSION 0.0.0 SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY "${library_folder}" RUNTIME_OUTPUT_DIRECTORY "${library_folder}")
  if(WIN32)
    set_target_properties(vfs PROPERTIES PREFIX lib RUNTIME_OUTPUT_NAME vfs-0)
  endif()
  if(MINGW)
    target_link_options(vfs PRIVATE -static-libgcc) # or thread-local variables need one more DLL
  endif()
  vfs_write_default_config("${plugins}")
endfunction()
