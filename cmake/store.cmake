# bin/hearth-store, and the boot snapshot: what the store holds after a training run.
add_executable(hearth-store src/store/tool/main.cpp)
target_link_libraries(hearth-store PRIVATE hearth_archive)
set_target_properties(hearth-store PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/jdk/bin")

set(training "${PROJECT_BINARY_DIR}/training")
add_custom_command(OUTPUT "${training}/Training.class"
  COMMAND "${HEARTH_SYSTEM_JDK}/bin/javac" -d "${training}" "${PROJECT_SOURCE_DIR}/src/store/tool/Training.java"
  DEPENDS src/store/tool/Training.java)

set(snapshot "${PROJECT_BINARY_DIR}/jdk/lib/server/boot.segment")
set(train "${CMAKE_COMMAND}" -E env --unset=JAVA_TOOL_OPTIONS --unset=_JAVA_OPTIONS --unset=JDK_JAVA_OPTIONS
  "HEARTH_STORE=${training}/store" "${PROJECT_BINARY_DIR}/jdk/bin/java")
add_custom_command(OUTPUT "${snapshot}"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${snapshot}" "${training}/store"
  COMMAND ${train} -cp "${training}" Training "${HEARTH_SYSTEM_JDK}/lib/classlist" "${HEARTH_SYSTEM_JDK}/lib/jrt-fs.jar"
  COMMAND hearth-store --store "${training}/store" merge "${snapshot}"
  DEPENDS jvm hearth-store "${training}/Training.class" "${HEARTH_SYSTEM_JDK}/lib/modules"
  VERBATIM)
add_custom_target(boot_snapshot ALL DEPENDS "${snapshot}")
