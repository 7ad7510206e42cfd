cmake_minimum_required(VERSION 3.20)
project(drivor_ros)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Candidate.msg msg/Object.msg msg/Objects.msg msg/Plan.msg msg/Signal.msg msg/Signals.msg
  msg/Timing.msg
  DEPENDENCIES geometry_msgs std_msgs)

# CMake refuses to export NumPy's include folder when that lies in the source tree, in .venv/.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# ament_python_install_package would clash with the generated package of the same name.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# The command runs on the Python that built the messages, whatever is active later.
configure_file(cmake/drivor.in drivor @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/drivor DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/drivor DESTINATION bin)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 1200 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
