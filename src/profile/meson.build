library_sources += files(
  'activity.c',
  'calls.c',
  'event.c',
  'kernel_names.c',
  'packed_list.c',
  'profile.c',
  'timeline.c',
)
