http_sources += files(
  'events.c',
  'output.c',
  'reasons.c',
  'request.c',
  'request_body.c',
  'respond.c',
  'response_body.c',
  'response_head.c',
  'routes.c',
  'server.c',
  'session.c',
  'watch.c',
)
