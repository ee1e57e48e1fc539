seqrec_folder(cluster sr_core)

# MPI is a module beside the command, so that only a job of several ranks loads it or needs it.
set(SEQREC_MPI AUTO CACHE STRING "Build the MPI module: AUTO, ON or OFF")
if(SEQREC_MPI STREQUAL "AUTO")
  find_package(MPI 3 QUIET COMPONENTS C)
elseif(SEQREC_MPI)
  find_package(MPI 3 REQUIRED COMPONENTS C)
endif()
if(NOT MPI_C_FOUND)
  message(STATUS "Building without MPI")
  return()
endif()
add_library(seqrec-mpi MODULE mpi/module.c)
target_link_libraries(seqrec-mpi PRIVATE MPI::MPI_C)
set_target_properties(seqrec-mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS seqrec-mpi LIBRARY DESTINATION lib/seqrec)
