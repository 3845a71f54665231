cmake_minimum_required(VERSION 4.4)
project(Hearth VERSION 0.1.0 LANGUAGES CXX)

option(HEARTH_DEBUG "Compile the debug checks in" OFF)
set(HEARTH_SYSTEM_JDK /usr/lib/jvm/java-17-openjdk-amd64 CACHE PATH
    "The OpenJDK 17 whose class library, native libraries and launcher Hearth runs under")
if(NOT EXISTS "${HEARTH_SYSTEM_JDK}/include/jni.h")
  message(FATAL_ERROR "No JDK at ${HEARTH_SYSTEM_JDK}: install openjdk-17-jdk-headless or set HEARTH_SYSTEM_JDK")
endif()

include(cmake/toolchain.cmake)

file(GLOB_RECURSE vm_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER vm_sources EXCLUDE REGEX "/src/(report|store/tool)/[^/]+$")
add_library(hearth_objects OBJECT ${vm_sources})
target_link_libraries(hearth_objects PUBLIC hearth_settings)
precompile_headers(hearth_objects)
set_source_files_properties(src/base/fmt_library.cpp src/base/version.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(src/base/version.cpp PROPERTIES COMPILE_DEFINITIONS HEARTH_VERSION="${PROJECT_VERSION}")

# The launcher binds everything at dlopen, so each import, relocation and shared library is paid for at every start.
add_library(jvm SHARED)
target_link_libraries(jvm PRIVATE hearth_objects)
target_link_options(jvm PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/libjvm.map"
  LINKER:-z,defs LINKER:-Bsymbolic LINKER:--as-needed LINKER:--build-id LINKER:-O1)
set_target_properties(jvm PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/jdk/lib/server"
  LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/libjvm.map")

# From an archive the linker takes only what is reached, so a test or a tool has a part without the rest of the VM.
add_library(hearth_archive STATIC $<TARGET_OBJECTS:hearth_objects>)
target_link_libraries(hearth_archive PUBLIC hearth_settings)

include(cmake/jit_report.cmake)
include(cmake/store.cmake)
include(cmake/jdk_home.cmake)
include(cmake/sanitizers.cmake)

find_package(GTest)
if(GTest_FOUND)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${test_sources})
  target_include_directories(unit_tests PRIVATE tests)
  set_source_files_properties(${test_sources} PROPERTIES COMPILE_OPTIONS -O0)  # Quicker to build.
  target_compile_definitions(unit_tests PRIVATE HEARTH_SYSTEM_JDK="${HEARTH_SYSTEM_JDK}")
  set_source_files_properties(tests/base/option_parser_test.cpp tests/codecache/eviction_policy_test.cpp
    tests/report/history_test.cpp PROPERTIES COMPILE_DEFINITIONS HEARTH_TESTS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(unit_tests PRIVATE report_archive hearth_archive GTest::gtest GTest::gtest_main)
endif()

# The native halves of the Java tests.
add_custom_target(test_libraries)
file(GLOB test_library_sources CONFIGURE_DEPENDS tests/java/*.cpp)
foreach(source IN LISTS test_library_sources)
  cmake_path(GET source STEM name)
  add_library(${name} MODULE EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(${name} PRIVATE hearth_settings)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-libraries")
  add_dependencies(test_libraries ${name})
endforeach()
