project('gyre', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=gnu11',
    'buildtype=release',
    'default_library=both',
    'warning_level=2',
  ],
)

# The soname's number. Raise it in any release that breaks programs built against the last.
abi_version = '0'

cc = meson.get_compiler('c')

# For targets to repeat, as a project that has Gyre as a subproject sets c_std for both.
dialect = 'c_std=gnu11'

wants_static = get_option('default_library') != 'shared'
wants_shared = get_option('default_library') != 'static'
needs_pic = wants_shared or get_option('b_staticpic')

# A large frame must touch each page as it grows, or it could step over its stack's guard.
stack_args = cc.get_supported_arguments('-fstack-clash-protection')

add_project_arguments(
  '-D_GNU_SOURCE', '-Wshadow', '-Wconversion', '-Wno-unused-parameter', stack_args,
  language: 'c',
)

# As system headers, wherever they are installed: they are not held to our warnings.
liburing = dependency('liburing', version: '>= 2.3', include_type: 'system')
runtime_dependencies = [liburing, dependency('libcares', include_type: 'system'), dependency('threads')]

http = get_option('http')
jansson = dependency('jansson', required: http, include_type: 'system')
unistring = cc.find_library('unistring', has_headers: 'unistr.h', required: http)
http_dependencies = [jansson, unistring]
foreach name, version : {
  'expat': [],
  'libbrotlidec': [],
  'libdeflate': [],
  'libnghttp2': '>= 1.50',
  'libpsl': [],
  'libidn2': [], # after libpsl, which needs it in a static link but may not say so
  'libxxhash': [],
  'libzstd': [],
  'openssl': '>= 3.0',
  'sqlite3': [],
  'zlib': [],
}
  http_dependencies += dependency(name, version: version, required: http, include_type: 'system')
endforeach
with_http = cc.has_header('uthash.h', required: http)
foreach each : http_dependencies
  with_http = with_http and each.found()
endforeach

hiredis = dependency('hiredis',
  version: '>= 0.14',
  include_type: 'system',
  required: get_option('redis').require(with_http, error_message: 'it is part of libgyre-http'),
)
http_dependencies += hiredis

public_headers = include_directories('include')

subdir('src')

if with_http
  # It holds the archives where there are any, and so runs wherever it is put.
  gyre_command = executable('gyre', cli_sources,
    include_directories: private_headers,
    dependencies: [gyre_http_dep, jansson, unistring],
    override_options: [dialect, 'unity=off'],
    build_by_default: not meson.is_subproject(),
    install: not meson.is_subproject(),
    install_rpath: wants_static ? '' : get_option('prefix') / get_option('libdir'),
  )
  meson.override_find_program('gyre', gyre_command)
  if not meson.is_subproject()
    subdir('src/cli/manual')
  endif
endif

foreach option : ['examples', 'bench', 'fuzz']
  assert(with_http or not get_option(option), f'-D@option@=true needs -Dhttp=enabled')
endforeach

# The tests run the examples.
if get_option('examples') or (with_http and get_option('tests').allowed())
  subdir('docs/examples')
  subdir('docs/examples/redis')
endif
if get_option('bench')
  subdir('bench')
endif
subdir('tests')
if get_option('fuzz') or (with_http and get_option('tests').allowed())
  subdir('tests/fuzz')
endif

summary({
  'Static libraries': wants_static,
  'Shared libraries': wants_shared,
  'libgyre-http and the command': with_http,
  'Redis': hiredis.found(),
}, bool_yn: true)
