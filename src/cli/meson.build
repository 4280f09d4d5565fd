cli_sources = files(
  'console.c',
  'info.c',
  'inspection.c',
  'main.c',
  'options.c',
  'outlet.c',
  'text.c',
)

subdir('fetch')
subdir('serve')
subdir('load')
