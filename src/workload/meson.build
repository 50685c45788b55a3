library_sources += files(
  'faults.c',
  'file.c',
  'file_header.c',
  'file_row.c',
  'fold.c',
  'from_file.c',
  'layers.c',
  'role.c',
  'translate.c',
  'words.c',
  'workload.c',
)
