executable('floor_load', '../floors/load.c')
executable('load_hello', '../load/hello.c')
