# Peers are not built here: the driver builds those that it finds, so none is a dependency.

foreach name : ['probe', 'yield', 'spawn', 'timer', 'echo_task', 'echo_callback']
  executable('gyre_' + name, 'ours' / name + '.c', dependencies: gyre_dep)
endforeach
executable('gyre_client', 'ours/client.c', dependencies: [gyre_dep, gyre_http_dep])

executable('floor_echo_epoll', 'floors/echo_epoll.c')
executable('floor_echo_uring', 'floors/echo_uring.c', dependencies: dependency('liburing'))
executable('floor_fetch', 'floors/fetch.c')

executable('load_echo', 'load/echo.c')
