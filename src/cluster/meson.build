library_sources += files(
  'allocation.c',
  'cluster.c',
  'cluster_file.c',
  'fitted_constants.c',
  'layout.c',
  'rank_order.c',
  'retired_keys.c',
  'named_gpu.c',
  'stack.c',
)

# The stacks are the [headings] of their file.
stack_rows = []
foreach line : import('fs').read(meson.project_source_root() / 'configs/stacks.ini').split('\n')
  if line.startswith('[')
    stack_rows += 'ROW("@0@", @1@)'.format(line.strip().strip('[]'), stack_rows.length())
  endif
endforeach
configure_file(
  output: 'stack_list.h',
  configuration: {'STACK_COUNT': stack_rows.length(), 'STACKS(ROW)': ' '.join(stack_rows)},
)
