# A project of its own, which uses an installed seqrec.
cmake_minimum_required(VERSION 3.22)
project(seqrec_example C)

find_package(seqrec 0.1 REQUIRED)
add_executable(main_job main_job.c)
target_link_libraries(main_job PRIVATE seqrec::seqrec)
