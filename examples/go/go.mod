module example.com/tocsin

go 1.21
