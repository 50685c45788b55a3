library_sources += files(
  '../base/json_scanner.c',
  '../base/json_stream.c',
)
