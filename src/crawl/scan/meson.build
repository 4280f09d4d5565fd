http_sources += files()
