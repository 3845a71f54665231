# With HEARTH_SANITIZE, a build of the unit tests and the parsers' fuzzers. The VM itself cannot run under a sanitizer:
# it has its own stacks' guards and signal handlers, and needs the addresses that the shadow memory takes.
set(HEARTH_SANITIZE "" CACHE STRING "Clang's sanitizers, such as address,undefined")
if(HEARTH_SANITIZE)
  # The warnings are g++'s to give.
  target_compile_options(hearth_settings INTERFACE -O1 -w "-fsanitize=${HEARTH_SANITIZE}" -fno-sanitize-recover=all)
  target_link_options(hearth_settings INTERFACE "-fsanitize=${HEARTH_SANITIZE}")
endif()
if(HEARTH_SANITIZE MATCHES address)
  target_compile_options(hearth_settings INTERFACE -fsanitize=fuzzer-no-link)
endif()

add_custom_target(fuzzers)
file(GLOB fuzzer_sources CONFIGURE_DEPENDS tests/parsers/*_fuzzer.cpp)
foreach(source IN LISTS fuzzer_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL "${source}")
  target_include_directories(${name} PRIVATE tests)
  target_link_libraries(${name} PRIVATE report_archive hearth_archive -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
