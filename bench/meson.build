# The driver builds the peers that need another library or language, so none is a dependency.

foreach name : [
  'probe', 'yield', 'channel', 'spawn', 'timer', 'echo_task', 'echo_callback',
  'executor', 'pipeline', 'generator', 'udp', 'pipe', 'file', 'process', 'toolkit', 'events', 'write', 'offload', 'lookup',
  'million_tasks', 'million_steppers', 'ladder_callbacks', 'ladder_futures', 'ladder_tasks',
]
  executable('gyre_' + name, 'ours' / name + '.c', dependencies: gyre_dep)
endforeach
executable('gyre_client', 'ours/client.c', dependencies: [gyre_dep, gyre_http_dep])

executable('floor_echo_epoll', 'floors/echo_epoll.c')
executable('floor_echo_uring', 'floors/echo_uring.c', dependencies: liburing)
executable('floor_fetch', 'floors/fetch.c')

foreach way : ['blocking', 'processes', 'threads', 'polling']
  executable('ladder_' + way, 'peers/ladder' / way + '.c', dependencies: dependency('threads'))
endforeach

executable('load_echo', 'load/echo.c')
executable('load_files', 'load/files.c')
executable('load_names', 'load/names.c')
executable('load_slow_pages', 'load/slow_pages.c')

foreach part : ['server', 'c10k', 'scan']
  subdir(part)
endforeach
