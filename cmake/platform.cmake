# How our files are compiled, and what differs between platforms. m4/platform.m4 is its counterpart.
include(CheckIncludeFile)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF) # a plugin's files may use the same static names
include_directories(BEFORE sdk)
add_compile_definitions(PACKAGE_VERSION="${PACKAGE_VERSION}"
  _GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)

# m4/time.m4 says why.
include(CheckTypeSize)
check_type_size(time_t VFS_TIME_BYTES)
if(VFS_TIME_BYTES EQUAL 4 AND NOT WIN32)
  add_compile_definitions(_TIME_BITS=64 LIBRARIES_HAVE_NARROW_TIME)
endif()

# Emscripten has threads only if the whole program is compiled with -pthread.
set(thread_libraries "")
if(EMSCRIPTEN)
  include(cmake/web.cmake)
else()
  find_package(Threads REQUIRED)
  set(thread_libraries ${CMAKE_THREAD_LIBS_INIT})
endif()

# The conditions that the Makefile.inc files test.
check_include_file(linux/openat2.h VFS_HAVE_LINUX_KERNEL)
set(am_if_HAVE_LINUX_KERNEL "${VFS_HAVE_LINUX_KERNEL}")
set(am_if_WINDOWS "${WIN32}")
set(am_if_WEB "${EMSCRIPTEN}")
set(am_if_SHARED TRUE)

set(iconv_libraries "")
if(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0A000002 WIN32_LEAN_AND_MEAN)
  # A DLL has to lie beside the programs that use it.
  set(library_folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  if(NOT library_folder)
    set(library_folder "${CMAKE_BINARY_DIR}")
  endif()
  set(command_folder "${library_folder}")
  set(plugin_subfolder plugins)
  set(config_destination "${CMAKE_INSTALL_FULL_BINDIR}")
  set(plugindir "${CMAKE_INSTALL_BINDIR}/plugins")
else()
  find_package(Iconv REQUIRED)
  if(NOT Iconv_IS_BUILT_IN)
    include_directories(SYSTEM ${Iconv_INCLUDE_DIRS})
    set(iconv_libraries ${Iconv_LIBRARIES})
  endif()
  set(library_folder "${PROJECT_BINARY_DIR}/lib")
  set(command_folder "${PROJECT_BINARY_DIR}/bin")
  set(plugin_subfolder vfs)
  set(config_destination "${CMAKE_INSTALL_FULL_SYSCONFDIR}")
  set(plugindir "${CMAKE_INSTALL_LIBDIR}/vfs")
endif()

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set(am_RESIDENT_LDFLAGS -Wl,-z,nodelete)
endif()

# Has each of the target's files include a header before its first line.
function(vfs_include_first target header)
  if(MSVC)
    target_compile_options(${target} PRIVATE "/FI${header}")
  else()
    target_compile_options(${target} PRIVATE "SHELL:-include \"${header}\"")
  endif()
endfunction()
