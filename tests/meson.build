subdir('workloads')
subdir('unit')
