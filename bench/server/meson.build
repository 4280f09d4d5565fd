executable('gyre_hello', 'hello.c', dependencies: gyre_http_dep)
executable('load_greetings', 'greetings.c')
executable('floor_hello', 'floor.c')
