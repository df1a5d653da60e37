if(PAIL_TESTING)
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  file(GLOB UNIT_SOURCES CONFIGURE_DEPENDS unit/*.c)
  add_executable(unit_tests ${UNIT_SOURCES})
  target_compile_definitions(unit_tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  target_link_libraries(unit_tests PRIVATE pail_core PkgConfig::CMOCKA)

  # Its own fibers, clock, random numbers and fault points take the place of the library's.
  file(GLOB SIMULATION_SOURCES CONFIGURE_DEPENDS simulation/*.c)
  add_executable(simulation ${SIMULATION_SOURCES})
  target_link_libraries(simulation PRIVATE pail_core)

  add_executable(table_driver driver/table_driver.c)
  target_link_libraries(table_driver PRIVATE pail_core)

  if(PAIL_SANITIZERS STREQUAL "thread")
    target_sources(pail PRIVATE threads/c11_threads.c)
  endif()
endif()

if(PAIL_FUZZING)
  file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS fuzz/*.c)
  foreach(source ${FUZZ_SOURCES})
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE pail_core)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
