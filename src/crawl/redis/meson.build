hiredis_adapter = files('adapter.c')

http_sources += files(
  'add.c',
  'admin.c',
  'client.c',
  'frontier.c',
  'passwords.c',
  'record.c',
  'roots.c',
  'sync.c',
)
http_sources += hiredis.found() ? [files('link.c'), hiredis_adapter] : files('link_absent.c')
http_sources += custom_target(
  input: ['job.lua', 'hosts.lua', 'roots.lua', 'urls.lua', 'workers.lua', 'sync.lua'],
  output: 'script.c',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)
