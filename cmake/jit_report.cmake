# bin/jit-report, a program of its own: of the VM it has only a few helpers from src/base.
set(page_parts "${PROJECT_SOURCE_DIR}/src/report/page.html" "${PROJECT_SOURCE_DIR}/src/report/page.js")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_parts})
file(READ src/report/page.html page_markup)
file(READ src/report/page.js page_script)
configure_file(src/report/page_text.h.in generated/report/page_text.h @ONLY)

add_library(report_archive STATIC
  src/report/findings.cpp src/report/history.cpp src/report/log_line.cpp src/report/page.cpp src/report/summary.cpp)
target_include_directories(report_archive PRIVATE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(report_archive PUBLIC hearth_settings)

add_executable(jit-report
  src/report/main.cpp src/base/arena.cpp src/base/check.cpp src/base/files.cpp src/base/fmt_library.cpp)
target_link_libraries(jit-report PRIVATE report_archive)
set_target_properties(jit-report PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/jdk/bin")
