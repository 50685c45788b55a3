test_sources += files(
  'test_fair_share.c',
  'test_fat_tree.c',
  'test_host_list.c',
  'test_router.c',
  'test_slow_links.c',
  'test_topology_files.c',
  'test_traffic.c',
)
fuzz_targets += ['topology', 'traffic']

# An independent solver of the same sharing. Its tests are skipped without it.
simgrid = dependency('simgrid', required: false, include_type: 'system')
test_helpers = []
if criterion.found() and simgrid.found()
  # Sanitizers would judge SimGrid here, and not stepsim.
  plain = ['-fno-sanitize=all']
  test_helpers += executable(
    'simgrid-flows',
    'simgrid_flows.c',
    c_args: plain,
    link_args: plain,
    dependencies: simgrid,
  )
endif
