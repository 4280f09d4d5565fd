cli_sources += files('access_log.c', 'command.c', 'site.c')
