library_sources += files(
  'busbw.c',
  'busbw_table.c',
  'collective.c',
  'comm.c',
  'fitted.c',
)
