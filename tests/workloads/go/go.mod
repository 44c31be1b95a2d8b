module scenes

go 1.16
