test_sources += files(
  'test_layout.c',
  'test_rank_order.c',
  'test_retired_keys.c',
)
fuzz_targets += ['cluster']
