# Assembles the JDK home around lib/server/libjvm.so from the system JDK's parts, none of them HotSpot's.
set(home "${PROJECT_BINARY_DIR}/jdk")
file(MAKE_DIRECTORY "${home}/bin" "${home}/lib")

# A launcher finds its home from its own real path, or failing that from libjli's: links would run the system JDK.
file(GLOB copied RELATIVE "${HEARTH_SYSTEM_JDK}" "${HEARTH_SYSTEM_JDK}/bin/*" "${HEARTH_SYSTEM_JDK}/lib/libjli.so")
list(REMOVE_ITEM copied bin/jhsdb)  # Reads HotSpot's own data structures.
foreach(entry IN LISTS copied)
  configure_file("${HEARTH_SYSTEM_JDK}/${entry}" "${home}/${entry}" COPYONLY)
endforeach()

# Links follow the system's security updates. jmods stays out: java.base.jmod holds HotSpot, which jlink would put
# into every image.
file(GLOB linked RELATIVE "${HEARTH_SYSTEM_JDK}" "${HEARTH_SYSTEM_JDK}/lib/*")
list(REMOVE_ITEM linked ${copied} lib/server lib/client lib/zero lib/jvm.cfg lib/jvm.cfg-default lib/classlist
     lib/libsaproc.so lib/libjsvml.so)
foreach(entry IN LISTS linked ITEMS conf include legal release)
  file(CREATE_LINK "${HEARTH_SYSTEM_JDK}/${entry}" "${home}/${entry}" SYMBOLIC)
endforeach()

file(WRITE "${home}/lib/jvm.cfg" "-server KNOWN\n-client IGNORE\n")
