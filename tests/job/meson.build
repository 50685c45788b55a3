test_sources += files(
  'test_campaign.c',
)
