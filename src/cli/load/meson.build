cli_sources += files('command.c', 'json.c', 'limits.c', 'live.c', 'run.c', 'summary.c')
