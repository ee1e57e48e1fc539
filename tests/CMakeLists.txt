pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Helpers that tests share: every C file under tests/support.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(sr_test_support STATIC ${support})
target_link_libraries(sr_test_support PUBLIC sr_bench sr_serve PkgConfig::cmocka)
target_compile_definitions(sr_test_support PUBLIC SEQREC_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                                                  SEQREC_COMMAND="${PROJECT_BINARY_DIR}/seqrec")
if(TARGET seqrec-mpi AND MPIEXEC_EXECUTABLE)
  set(mpirun ${MPIEXEC_EXECUTABLE})
endif()
target_compile_definitions(sr_test_support PRIVATE SEQREC_MPIRUN="${mpirun}")

# Each FOLDER/test_NAME.c is the cmocka program FOLDER_NAME.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(program ${programs})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name ${program})
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE sr_test_support)
  add_dependencies(${name} seqrec)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()

seqrec_simd(wide 16 -O1 -Wno-psabi)
target_link_libraries(kernels_backends PRIVATE sr_simd_wide)
add_subdirectory(cuda)

add_subdirectory(faults)
add_subdirectory(fuzz)

target_link_libraries(api_library PRIVATE seqrec_library)
# A sanitized library cannot be linked into a plain program.
if(NOT SEQREC_SANITIZE)
  add_test(NAME api_installed
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/api/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(api_installed PROPERTIES TIMEOUT 300 ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
# Also compiled here, so that the warnings and clang-tidy reach it.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/examples/main_job.c)
target_include_directories(example PRIVATE ${PROJECT_SOURCE_DIR}/api)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME released
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/released/test_released.py
                   ${PROJECT_BINARY_DIR})
  add_test(NAME layout COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/ci/test_layout.py)
  set_tests_properties(released PROPERTIES TIMEOUT 300 ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

add_test(NAME docs_shop COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/shop.sh ${PROJECT_BINARY_DIR})
set_tests_properties(docs_shop PROPERTIES TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)
add_test(NAME docs_results COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/results.sh)
