library_sources += files(
  'busbw.c',
  'busbw_table.c',
  'collective.c',
  'comm.c',
  'element.c',
  'fitted.c',
  'pair.c',
)
