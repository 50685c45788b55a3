test_sources += files(
  'host.c',
  'test_counters.c',
  'test_follow.c',
  'test_monitor.c',
  'test_nic_traffic.c',
  'test_output.c',
  'test_steps.c',
  'test_terminal.c',
  'test_view.c',
)
fuzz_targets += ['watch']
