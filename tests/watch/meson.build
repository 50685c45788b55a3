test_sources += files('test_nic_traffic.c')
