library_sources += files(
  'expert_load.c',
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
