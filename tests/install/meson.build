test_sources += files('test_manual.c')
