# bin/hearth-store, and the boot snapshot: what the store holds after a training run.
add_executable(hearth-store src/store/tool/main.cpp)
target_link_libraries(hearth-store PRIVATE hearth_archive)
set_target_properties(hearth-store PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/jdk/bin")

set(training "${PROJECT_BINARY_DIR}/jdk/lib/training")
set(training_sources "${PROJECT_SOURCE_DIR}/src/store/tool/Training.java" "${PROJECT_SOURCE_DIR}/src/store/tool/Forms.java")
add_custom_command(OUTPUT "${training}/Training.class" "${training}/Forms.class"
  COMMAND "${HEARTH_SYSTEM_JDK}/bin/javac" --add-exports java.base/jdk.internal.access=ALL-UNNAMED -d "${training}"
    ${training_sources}
  DEPENDS ${training_sources})

set(snapshot "${PROJECT_BINARY_DIR}/jdk/lib/server/boot.segment")
set(make_snapshot "${PROJECT_SOURCE_DIR}/tools/make-snapshot")
add_custom_command(OUTPUT "${snapshot}"
  COMMAND "${make_snapshot}" "${HEARTH_SYSTEM_JDK}" "${PROJECT_BINARY_DIR}/jdk"
  DEPENDS jvm hearth-store "${make_snapshot}" "${training}/Training.class" "${HEARTH_SYSTEM_JDK}/lib/modules"
  VERBATIM)
add_custom_target(boot_snapshot ALL DEPENDS "${snapshot}")
