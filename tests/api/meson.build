test_sources += files('test_call.c')

threaded_client = executable(
  'threaded-client',
  'threaded_client.c',
  include_directories: '../../include',
  link_with: libstepsim,
  dependencies: dependency('threads'),
  build_by_default: false,
)
test_helpers += threaded_client
