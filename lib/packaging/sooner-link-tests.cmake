# sooner_link_tests(TARGET LIBRARY...) links libraries of tests so that the linker keeps every test. No symbol of
# such a library is referenced, so a plain link drops a static one, and --as-needed drops a shared one.

function(sooner_link_tests target)
  foreach(library IN LISTS ARGN)
    if(NOT TARGET "${library}")
      message(FATAL_ERROR "sooner_link_tests: ${library} is not a target. Define it before this call.")
    endif()
    get_target_property(type "${library}" TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      set(item "$<LINK_LIBRARY:WHOLE_ARCHIVE,${library}>")
    elseif(type STREQUAL "SHARED_LIBRARY")
      set(item "${library}")
      target_link_options("${target}" PRIVATE
                          "LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:${library}>,--pop-state")
    elseif(type STREQUAL "OBJECT_LIBRARY")
      set(item "${library}")
    else()
      message(FATAL_ERROR "sooner_link_tests: ${library} is of type ${type}, not a static, shared or object library.")
    endif()
    # Unlike target_link_libraries, this does not commit the caller to its plain or its keyword signature.
    set_property(TARGET "${target}" APPEND PROPERTY LINK_LIBRARIES "${item}")
  endforeach()
endfunction()
