cmake_minimum_required(VERSION 3.13)
project(user C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(gyre REQUIRED IMPORTED_TARGET gyre-http)

add_executable(fetch_pages fetch_pages.c)
target_link_libraries(fetch_pages PkgConfig::gyre)
