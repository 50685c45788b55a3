test_sources += files(
  'test_campaign.c',
  'test_file_plan.c',
  'test_memory_advice.c',
  'test_network.c',
  'test_plan.c',
)
