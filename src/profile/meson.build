library_sources += files(
  'activity.c',
  'calls.c',
  'event.c',
  'packed_list.c',
  'profile.c',
  'timeline.c',
)
