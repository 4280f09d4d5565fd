http_sources += files(
  'connection.c',
  'histogram.c',
  'load.c',
  'request.c',
  'response.c',
  'schedule.c',
)
