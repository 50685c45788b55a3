test_sources += files(
  'reference.c',
  'test_aws_tuner.c',
  'test_busbw.c',
  'test_fitted.c',
  'test_nccl.c',
  'test_nccl_reference.c',
  'test_torch.c',
  'test_wiring.c',
)
fuzz_targets += ['busbw', 'filter']
