library_sources += files(
  'block_times.c',
  'bound.c',
  'entry.c',
  'layouts.c',
  'megatron.c',
  'merge.c',
  'outcome.c',
  'ranking.c',
  'scenario.c',
  'search.c',
  'spec.c',
  'survey.c',
)
