test_sources += files(
  'test_json_stream.c',
  'test_kernel_names.c',
  'test_profile.c',
)
fuzz_targets += ['json', 'profile']
