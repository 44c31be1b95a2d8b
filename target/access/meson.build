target_sources += files(
  'briefing.c',
  'cause.c',
  'choice.c',
  'findings.c',
  'remedy.c',
  'surroundings.c',
  'survey.c',
)
