seqrec_folder(kernels sr_core OpenMP::OpenMP_C)
file(GLOB reference CONFIGURE_DEPENDS reference/*.c)
target_sources(sr_kernels PRIVATE ${reference})
add_subdirectory(cpu)
