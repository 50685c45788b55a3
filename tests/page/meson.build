test_sources += files(
  'browser.c',
  'devtools.c',
  'test_sweep_page.c',
)
