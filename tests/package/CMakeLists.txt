if(NOT CISTERN_INSTALL OR NOT TARGET cistern_program)
  return()
endif()

function(add_package_test name label)
  add_test(NAME package_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${name}
    ${PROJECT_BINARY_DIR})
  set_tests_properties(package_${name} PROPERTIES LABELS ${label}
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endfunction()

add_package_test(install package)
add_package_test(cpack package)
add_package_test(fetch package-long)
set_tests_properties(package_fetch PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3600)
# Both write the build folder's install manifest.
set_tests_properties(package_install package_cpack PROPERTIES RESOURCE_LOCK install_manifest)
