cli_sources = files(
  'console.c',
  'crawl.c',
  'destination.c',
  'fetch.c',
  'info.c',
  'inspection.c',
  'main.c',
  'network.c',
  'options.c',
  'outlet.c',
  'patterns.c',
  'progress.c',
  'report.c',
  'report_file.c',
  'run.c',
  'run_options.c',
  'shared.c',
  'status.c',
  'text.c',
)

subdir('serve')
subdir('load')
