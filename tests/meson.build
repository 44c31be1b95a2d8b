subdir('workloads')
subdir('unit')
if get_option('collector')
  subdir('integration')
  subdir('lab')
  subdir('bench')
endif
if get_option('viewer')
  subdir('gui')
endif
