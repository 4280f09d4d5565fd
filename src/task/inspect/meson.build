runtime_sources += files(
  'backtrace.c',
  'counters.c',
  'deadlock.c',
  'dump.c',
  'dump_signal.c',
  'frames.c',
  'observer.c',
  'symbols.c',
)

install_data('gyre-gdb.py', install_dir: get_option('datadir') / 'gyre')
