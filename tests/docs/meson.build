# No sanitizer has anything to add here.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

test('docs', run_pytest,
  args: [meson.current_source_dir(), '-n', '0'],
  env: {'GYRE': gyre_command.full_path()},
  depends: gyre_command,
  suite: 'docs',
  timeout: 120,
)
