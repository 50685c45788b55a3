stand_in = executable(
  'nccl-stand-in',
  files('job.c', 'nccl.c', 'pitfalls.c', 'stand_in.c'),
  c_args: strict_warnings,
  dependencies: [dependency('threads'), cc.find_library('dl', required: false)],
  build_by_default: criterion.found(),
)
test_helpers += [stand_in, recorder]
test_sources += files('test_plugin.c', 'test_reading.c', 'test_record.c')
