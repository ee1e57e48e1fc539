seqrec_folder(core PkgConfig::jansson ${CSV_LIBRARY} m)
