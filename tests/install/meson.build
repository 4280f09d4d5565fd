# It makes builds of its own, so once is enough. Its tests share them, and so take one process.
if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test('installing', run_pytest,
    args: ['-n0', meson.current_source_dir()],
    suite: 'install',
    priority: 1,
    timeout: 600,
  )
endif
