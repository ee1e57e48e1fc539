file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(seqrec ${sources})
target_link_libraries(seqrec PRIVATE sr_study sr_serve PkgConfig::inih)
set_target_properties(seqrec PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
