project('gyre', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=gnu11',
    'buildtype=release',
    'default_library=static',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')

# A large frame must touch each page as it grows, or it could step over its stack's guard.
stack_args = cc.get_supported_arguments('-fstack-clash-protection')

add_project_arguments(
  '-D_GNU_SOURCE', '-Wshadow', '-Wconversion', '-Wno-unused-parameter', stack_args,
  language: 'c',
)

public_headers = include_directories('include')

subdir('src')
subdir('docs/examples')
subdir('docs/examples/redis')
if get_option('bench')
  subdir('bench')
endif

gyre_command = executable('gyre', cli_sources,
  include_directories: private_headers,
  dependencies: [gyre_dep, gyre_http_dep, jansson, unistring],
  install: true,
)

subdir('tests')
subdir('tests/fuzz')
