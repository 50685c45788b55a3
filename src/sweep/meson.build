library_sources += files(
  'bound.c',
  'entry.c',
  'layouts.c',
  'megatron.c',
  'merge.c',
  'outcome.c',
  'ranking.c',
  'scenario.c',
  'score.c',
  'search.c',
  'spec.c',
  'survey.c',
)
