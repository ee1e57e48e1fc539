seqrec_folder(core PkgConfig::jansson ${CSV_LIBRARY} ${CMAKE_DL_LIBS} m)
