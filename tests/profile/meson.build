test_sources += files(
  'test_json_stream.c',
)
fuzz_targets += ['json']
