flags = -std=c++20 -I../../include
