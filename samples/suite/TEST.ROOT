flags = -std=c++20 -Wall
keys = units text
