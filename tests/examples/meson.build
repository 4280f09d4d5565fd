test('examples', run_pytest,
  args: meson.current_source_dir(),
  env: {
    'GYRE': gyre_command.full_path(),
    'GYRE_EXAMPLES': meson.project_build_root() / 'docs/examples',
  },
  depends: [gyre_command, example_programs],
  suite: 'examples',
  timeout: 600,
)
