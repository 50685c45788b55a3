test_sources += files('test_stored_files.c')
