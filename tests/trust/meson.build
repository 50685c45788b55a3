test_sources += files('test_trust.c')
