# Compiles simd/ as the object library sr_simd_NAME, with LANES floats to a vector. The other
# arguments are compiler flags.
function(seqrec_simd name lanes)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cpu/simd/*.c)
  string(TOUPPER ${name} upper)
  add_library(sr_simd_${name} OBJECT ${sources})
  target_compile_definitions(sr_simd_${name} PRIVATE SR_ISA="${name}" SR_${upper} SR_LANES=${lanes})
  target_compile_options(sr_simd_${name} PRIVATE -ffp-contract=fast -fno-math-errno ${ARGN})
  target_link_libraries(sr_simd_${name} PRIVATE sr_core OpenMP::OpenMP_C)
endfunction()

seqrec_simd(portable 4)
target_sources(sr_kernels PRIVATE cpu.c $<TARGET_OBJECTS:sr_simd_portable>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  seqrec_simd(avx2 8 -mavx2 -mfma)
  seqrec_simd(avx512 16 -mavx512f -mfma)
  target_sources(sr_kernels PRIVATE $<TARGET_OBJECTS:sr_simd_avx2> $<TARGET_OBJECTS:sr_simd_avx512>)
  target_compile_definitions(sr_kernels PRIVATE SR_HAVE_X86_KERNELS)
endif()
