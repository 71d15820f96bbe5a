module sleeper

go 1.24
