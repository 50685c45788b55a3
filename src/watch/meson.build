library_sources += files('../step/nic_traffic.c')
