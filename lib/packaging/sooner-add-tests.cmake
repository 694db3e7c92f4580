# CTest runs this, with the variables that sooner_discover_tests has set.
cmake_policy(VERSION 4.4)

# Sets `result` to the strings of the array `key` in the JSON `object`, as a list.
function(_sooner_get_strings result object key)
  set(strings "")
  string(JSON count ERROR_VARIABLE is_missing LENGTH "${object}" ${key})
  if(NOT is_missing)
    math(EXPR last "${count} - 1")
    foreach(index RANGE ${last})
      string(JSON text GET "${object}" ${key} ${index})
      string(REPLACE ";" "\\;" text "${text}")
      list(APPEND strings "${text}")
    endforeach()
  endif()
  set(${result} "${strings}" PARENT_SCOPE)
endfunction()

# Adds the test that the test_info event `info` describes.
function(_sooner_add_test info)
  string(JSON name GET "${info}" name)
  set(test "${prefix}${name}")
  add_test("${test}" ${launcher} "${program}" ${timeout_argument} ${arguments} "--single-test=${name}")
  set_tests_properties("${test}" PROPERTIES WORKING_DIRECTORY "${working_directory}" ${properties} SKIP_RETURN_CODE 77)

  # CTest adds these two to the values in PROPERTIES.
  _sooner_get_strings(tags "${info}" tags)
  _sooner_get_strings(resources "${info}" exclusive)
  set_tests_properties("${test}" PROPERTIES LABELS "${tags}" RESOURCE_LOCK "${resources}")

  set(keys location disabled priority)
  set(names DEF_SOURCE_LINE DISABLED COST)
  foreach(key property IN ZIP_LISTS keys names)
    string(JSON value ERROR_VARIABLE is_missing GET "${info}" ${key})
    if(NOT is_missing)
      set_tests_properties("${test}" PROPERTIES ${property} "${value}")
    endif()
  endforeach()

  # The binary enforces the timeout, and prints a backtrace. CTest's also covers the start of the program and
  # its one-time hooks, so it gets the default limit of such a hook on top. 0 is no limit for both.
  string(JSON milliseconds ERROR_VARIABLE is_missing GET "${info}" timeout_ms)
  if(NOT is_missing)
    set(seconds 0)
    if(milliseconds GREATER 0)
      math(EXPR seconds "(${milliseconds} + 999) / 1000 + 600")
    endif()
    set_tests_properties("${test}" PROPERTIES TIMEOUT ${seconds})
  endif()
endfunction()

function(_sooner_add_tests)
  # These properties also apply to the listing, or to the binary's own flags.
  cmake_parse_arguments(PARSE_ARGV 0 property "" "ENVIRONMENT;ENVIRONMENT_MODIFICATION;TIMEOUT;WORKING_DIRECTORY" "")
  list(TRANSFORM property_ENVIRONMENT_MODIFICATION PREPEND "--modify;")
  if(property_WORKING_DIRECTORY)
    set(working_directory "${property_WORKING_DIRECTORY}")
  endif()
  if(DEFINED property_TIMEOUT)
    set(timeout_argument "--timeout=${property_TIMEOUT}s")
  endif()
  execute_process(
    COMMAND "${cmake}" -E env ${property_ENVIRONMENT} ${property_ENVIRONMENT_MODIFICATION} -- ${launcher} "${program}"
            ${arguments} --list --no-history --report jsonl
    WORKING_DIRECTORY "${working_directory}" TIMEOUT 600
    OUTPUT_VARIABLE listing ERROR_VARIABLE errors RESULT_VARIABLE status)

  # A list would split at these characters, or fail to. JSON has an escape for each, but brackets also delimit its
  # arrays, so they are hidden as control characters.
  string(ASCII 1 opening)
  string(ASCII 2 closing)
  string(REPLACE "\\\\" "\\u005c" listing "${listing}")
  string(REPLACE ";" "\\u003b" listing "${listing}")
  string(REPLACE "[" "${opening}" listing "${listing}")
  string(REPLACE "]" "${closing}" listing "${listing}")
  string(REGEX MATCHALL "{\"event\":\"test_info\"[^\n]*" events "${listing}")

  if(NOT status EQUAL 0 OR events STREQUAL "")
    set(test "${prefix}${target}_CANNOT_LIST_ITS_TESTS")
    string(SUBSTRING "${errors}" 0 10000 errors)
    add_test("${test}" "${cmake}" -E echo "${program} --list gave no tests, with the result ${status}.\n${errors}")
    set_tests_properties("${test}" PROPERTIES WILL_FAIL TRUE)
    return()
  endif()
  foreach(info IN LISTS events)
    string(REPLACE "${opening}" "[" info "${info}")
    string(REPLACE "${closing}" "]" info "${info}")
    _sooner_add_test("${info}")
  endforeach()
endfunction()

_sooner_add_tests(${properties})
