foreach target : fuzz_targets
  executable(
    'fuzz-' + target,
    'fuzz_@0@.c'.format(target),
    c_args: '-fsanitize=fuzzer',
    link_args: '-fsanitize=fuzzer',
    dependencies: stepsim_dependency,
  )
endforeach
