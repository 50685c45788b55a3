test_sources += files(
  'test_compute.c',
  'test_configs.c',
  'test_extras.c',
  'test_kernels.c',
  'test_layer_pattern.c',
  'test_layers.c',
  'test_memory.c',
  'test_recipes.c',
  'test_rules.c',
  'test_shape.c',
  'test_traffic.c',
)
fuzz_targets += ['documents', 'model']
