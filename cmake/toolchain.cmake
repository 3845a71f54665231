# The compiler settings that the VM and its tests share, as the interface target hearth_settings.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Hearth needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}: set CXX")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  # With paths relative to the checkout, all clones share one set of cache entries.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
    CCACHE_PCH_EXTSUM=1 CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "${CCACHE}")
endif()

add_library(hearth_settings INTERFACE)
target_include_directories(hearth_settings INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(hearth_settings SYSTEM INTERFACE
  "${HEARTH_SYSTEM_JDK}/include" "${HEARTH_SYSTEM_JDK}/include/linux")
target_compile_definitions(hearth_settings INTERFACE
  XBYAK_NO_EXCEPTION XXH_INLINE_ALL $<$<BOOL:${HEARTH_DEBUG}>:HEARTH_DEBUG>)
target_compile_options(hearth_settings INTERFACE
  -O2 -g1 -mpopcnt -fPIC -fno-exceptions -fno-rtti -fno-strict-aliasing -fno-omit-frame-pointer
  -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec -ffunction-sections -fdata-sections
  -Wall -Wextra -Werror -Wno-invalid-offsetof $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-pointer>)
# The compiler's libraries are newer than the system's, and an installed Hearth must not need them.
target_link_options(hearth_settings INTERFACE -static-libstdc++ -static-libgcc LINKER:--gc-sections)

find_program(MOLD mold)
if(MOLD)
  target_link_options(hearth_settings INTERFACE -fuse-ld=mold)
endif()

# A thin archive names its objects instead of copying them.
set(CMAKE_CXX_ARCHIVE_CREATE "<CMAKE_AR> qcT <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_APPEND "<CMAKE_AR> qT <TARGET> <OBJECTS>")

# Parsing the standard headers is half of a file's compile time.
function(precompile_headers target)
  target_precompile_headers(${target} PRIVATE ${ARGN}
    <algorithm> <array> <atomic> <bit> <functional> <map> <memory> <mutex> <optional> <span> <string> <utility> <vector> <fmt/core.h>)
  # The precompiled file differs from build to build; ccache hashes this in its place.
  file(CONFIGURE OUTPUT "CMakeFiles/${target}.dir/cmake_pch.hxx.gch.sum" CONTENT "${CMAKE_CXX_COMPILER_VERSION}")
endfunction()
