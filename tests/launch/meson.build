test_sources += files(
  'test_hugging_face.c',
  'test_nemo.c',
)
