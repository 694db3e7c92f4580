# For FetchContent and add_subdirectory. sooner::lite is an ordinary target. For the others, Meson builds sooner while
# CMake configures, and this takes its targets.
cmake_minimum_required(VERSION 4.4)
project(sooner LANGUAGES CXX)

option(SOONER_LITE_ONLY "Provide only sooner-lite, even where the full library could be built" OFF)

find_package(Threads QUIET)
add_library(sooner_lite STATIC EXCLUDE_FROM_ALL lib/lite/sooner.cpp lib/diff/regex.cpp)
target_include_directories(sooner_lite SYSTEM PUBLIC include)
target_include_directories(sooner_lite PRIVATE .)
target_compile_features(sooner_lite PUBLIC cxx_std_20)
target_compile_options(sooner_lite PUBLIC $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
target_compile_options(sooner_lite PRIVATE $<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)
target_link_libraries(sooner_lite PUBLIC ${CMAKE_THREAD_LIBS_INIT})
add_library(sooner::lite ALIAS sooner_lite)

# Sets _sooner_error to Meson's output if it fails.
function(_sooner_run_meson)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env "CXX=${CMAKE_CXX_COMPILER}" "${SOONER_MESON}" ${ARGN}
    OUTPUT_VARIABLE printed ERROR_VARIABLE printed RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    set(_sooner_error "${printed}" PARENT_SCOPE)
  endif()
endfunction()

find_program(SOONER_MESON meson)
set(_sooner_build "${CMAKE_CURRENT_BINARY_DIR}/meson")
set(_sooner_error "")
if(SOONER_LITE_ONLY)
  set(_sooner_error "SOONER_LITE_ONLY is set")
elseif(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(_sooner_error "the full library is built only on Linux, for the same machine")
elseif(NOT SOONER_MESON)
  set(_sooner_error "the full library is built by Meson, which is not on the PATH")
elseif(NOT EXISTS "${_sooner_build}/build.ninja")
  _sooner_run_meson(setup "${_sooner_build}" "${CMAKE_CURRENT_SOURCE_DIR}" -Dfull=enabled
                    --prefix "${CMAKE_CURRENT_BINARY_DIR}/installed")
  string(REGEX REPLACE ".*ERROR: (Problem encountered: )?([^\n]*).*" "\\2" _sooner_error "${_sooner_error}")
endif()

if(_sooner_error)
  message(NOTICE "sooner::sooner is sooner-lite: ${_sooner_error}.")
  add_library(sooner::sooner ALIAS sooner_lite)
  return()
endif()

message(STATUS "Building sooner, which takes a few minutes the first time")
_sooner_run_meson(install -C "${_sooner_build}" --only-changed)
if(_sooner_error)
  message(FATAL_ERROR "Meson could not build sooner:\n${_sooner_error}")
endif()
include("${CMAKE_CURRENT_BINARY_DIR}/installed/lib/cmake/sooner/sooner-config.cmake")
