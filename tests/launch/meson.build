test_sources += files(
  'test_hugging_face.c',
  'test_megatron.c',
  'test_commands.c',
  'test_corpus.c',
  'test_nemo.c',
  'test_shell_against_bash.c',
  'test_shell_script.c',
  'test_structured_settings.c',
  'test_toml.c',
  'test_torchtitan.c',
  'test_torchtitan_logs.c',
)
fuzz_targets += 'launch'
