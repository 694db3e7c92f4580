#!/bin/sh
# @test
# @requires os == linux
echo '#include "length.hpp"' >alone.cpp
eval "$CXX $CXXFLAGS"' -I"$TESTSRC/lib" -c alone.cpp'
