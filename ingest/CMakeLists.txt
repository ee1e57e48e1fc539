seqrec_folder(ingest sr_datasets PkgConfig::archive ZLIB::ZLIB)
