# The JDK home: in the build directory, and under lib/jvm of the prefix of an installation.
set(link_jdk "${PROJECT_SOURCE_DIR}/tools/link-jdk")
execute_process(COMMAND "${link_jdk}" "${HEARTH_SYSTEM_JDK}" "${PROJECT_BINARY_DIR}/jdk" COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${link_jdk}" "${HEARTH_SYSTEM_JDK}/release")

# A package has the component `own`, and makes the rest on the machine that it is installed on.
set(home lib/jvm/hearth)
install(TARGETS jvm DESTINATION ${home}/lib/server COMPONENT own)
install(TARGETS jit-report hearth-store DESTINATION ${home}/bin COMPONENT own)
install(PROGRAMS "${link_jdk}" "${make_snapshot}" DESTINATION ${home}/lib COMPONENT own)
install(DIRECTORY "${training}" DESTINATION ${home}/lib COMPONENT own)
foreach(script IN ITEMS "${link_jdk}" "${make_snapshot}")
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND \"${script}\" \"${HEARTH_SYSTEM_JDK}\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${home}\")" COMPONENT made)
endforeach()

include(cmake/package.cmake)
