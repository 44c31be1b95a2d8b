target_sources += files(
  'approach.c',
  'bulletin.c',
  'carrier.c',
  'collectors.c',
  'keyboard.c',
  'link.c',
  'password.c',
  'relay.c',
  'route.c',
  'server.c',
  'setback.c',
  'terminal-loan.c',
  'worker.c',
)

target_sources += custom_target('bootstrap.inc',
  input: ['to-string.sed', 'bootstrap.sh'],
  output: 'bootstrap.inc',
  command: [find_program('sed'), '-f', '@INPUT@'],
  capture: true,
)
