# Gyre must not mind the dialect or the unity build that this project chooses.
project('user', 'c', default_options: ['c_std=c11', 'unity=on'])

gyre = dependency('gyre', default_options: ['http=disabled'])
executable('futures', 'futures.c', dependencies: gyre)
