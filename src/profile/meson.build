library_sources += files(
  '../base/json_scanner.c',
  '../base/json_stream.c',
  'activity.c',
  'calls.c',
  'event.c',
  'packed_list.c',
  'profile.c',
  'timeline.c',
  'torch_names.c',
)
