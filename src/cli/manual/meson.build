if meson.is_cross_build()
  warning('No man page or completions: they are made by running the command, which is for another machine.')
  subdir_done()
endif

custom_target('manual',
  output: ['gyre.1', 'gyre', '_gyre'],
  command: [
    find_program('python3'), '-B', files('from_help.py'), gyre_command, meson.project_version(), '@OUTPUT@',
  ],
  depend_files: [
    'bash_completion.py', 'gyre.1.in', 'help_text.py', 'man_page.py', 'zsh_completion.py',
  ],
  install: true,
  install_dir: [
    get_option('mandir') / 'man1',
    get_option('datadir') / 'bash-completion/completions',
    get_option('datadir') / 'zsh/site-functions',
  ],
)
