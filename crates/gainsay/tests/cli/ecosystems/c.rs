//! The projects in C and C++, and what their builds take from the checkout.

use super::{Row, check, reproduction_proves_the_regression, suite_blocks_the_regression};
use crate::world::{World, text};

const CODE: &str = "#include \"calc.h\"\n\nint twice(int n) {\n  int result = n * 2;\n  \
    return result;\n}\n\nint same(int n) {\n  return n;\n}\n";
const HEADER: (&str, &str) = ("calc.h", "int twice(int n);\nint same(int n);\n");
const TEST: &str = r#"#include <stdio.h>
#include "../calc.h"

static int test_NAME(void) {
  if (CALL == WANTED) return 0;
  printf("%s:%d: error: wrong number\n", __FILE__, __LINE__);
  return 1;
}

int main(void) { return test_NAME(); }
"#;

pub const MAKE: Row = Row {
    ecosystem: "Make",
    programs: &["make", "cc"],
    code: ("calc.c", CODE),
    other_files: &[
        HEADER,
        (".gitignore", "*.o\n*.out\n"),
        (
            "Makefile",
            "CFLAGS = -std=c89 -pedantic -Wall -Wextra -Werror\n\nall: calc.o\n\n\
             test: $(patsubst tests/%.c,run-%,$(wildcard tests/*.c))\n\n\
             run-%: tests/%.c calc.o\n\t@cc -o $*.out $^\n\t@./$*.out\n",
        ),
    ],
    test: ("tests/NAME.c", TEST),
    run_test: "make run-NAME",
    blamed_command: Some("make test"),
    script: Some(["repro/NAME.c", TEST, "cc repro/NAME.c calc.o -o a.out && ./a.out"]),
    build: "make",
    ..Row::USUAL
};

pub const AUTOTOOLS: Row = Row {
    ecosystem: "Make",
    programs: &["autoreconf", "automake", "make", "cc"],
    other_files: &[
        HEADER,
        (
            ".gitignore",
            "/*\n!/calc.[ch]\n!/.gitignore\n!/*.a[cm]\n!/tests\n/tests/*\n!/tests/*.c\n",
        ),
        (
            "configure.ac",
            "AC_INIT([calc], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\n\
             AC_ARG_WITH([name], [], [], [with_name=])\n\
             test \"$with_name\" = 'a b' || AC_MSG_ERROR([no name])\n\
             AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "check_PROGRAMS = keeps doubles\nTESTS = $(check_PROGRAMS)\n\
             keeps_SOURCES = tests/keeps.c calc.c\ndoubles_SOURCES = tests/doubles.c calc.c\n",
        ),
    ],
    blamed_command: None,
    build: "autoreconf --install && ./configure --with-name='a b' && make calc.o",
    steps: &[suite_blocks_the_regression],
    ..MAKE
};

const CMAKE_LISTS: &str = r#"cmake_minimum_required(VERSION 3.13)
project(calc C)
option(CALC_BUILD_TESTS "Build the tests" OFF)
add_library(calc calc.c)
if(CALC_BUILD_TESTS)
  enable_testing()
  file(GLOB sources tests/*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} calc)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()
"#;

pub const CMAKE: Row = Row {
    ecosystem: "C",
    programs: &["cmake", "make", "cc"],
    code: ("calc.c", CODE),
    other_files: &[
        HEADER,
        (".gitignore", "/build\n"),
        ("CMakeLists.txt", CMAKE_LISTS),
        ("Makefile", "test:\n\t@echo a demonstration\n"),
    ],
    test: ("tests/NAME.c", TEST),
    run_test: "cmake build && cmake --build build && build/NAME",
    script: Some(["repro/NAME.c", TEST, "cc repro/NAME.c build/libcalc.a -o a.out && ./a.out"]),
    build: "cmake -S . -B build && cmake --build build",
    ..Row::USUAL
};

pub const MESON: Row = Row {
    programs: &["meson", "ninja", "c++"],
    code: ("calc.cpp", CODE),
    other_files: &[
        HEADER,
        (".gitignore", "/out\n"),
        ("meson_options.txt", "option('tests', type: 'boolean', value: false)\n"),
        (
            "meson.build",
            "project('calc', 'cpp', default_options: ['warning_level=3', 'werror=true'])\n\
             calc = static_library('calc', 'calc.cpp')\n\
             foreach name : get_option('tests') ? ['keeps', 'doubles'] : []\n  \
             if import('fs').exists('tests' / name + '.cpp')\n    \
             test(name, executable(name, 'tests' / name + '.cpp', link_with: calc))\n  \
             endif\nendforeach\n",
        ),
    ],
    test: ("tests/NAME.cpp", TEST),
    script: Some([
        "repro/NAME.cpp",
        TEST,
        "c++ repro/NAME.cpp build/libcalc.a -o a.out && ./a.out",
    ]),
    build: "meson setup out -Dtests=true && meson compile -C out",
    steps: &[suite_blocks_the_regression, reproduction_proves_the_regression],
    ..CMAKE
};

/// The base of a project whose one test passes if `FACTOR` is 2.
fn project_with_a_factor(row: &Row, files: &[(&str, &str)]) -> World {
    let world = World::new();
    let test = row.test("doubles", "twice(2)", 4);
    for (path, text) in row.other_files.iter().chain(files) {
        world.write(path, text);
    }
    world.write("calc.c", CODE.replace("n * 2", "n * FACTOR")).write(test.path, test.content);
    world.commit("Start");
    world.git("switch --quiet --create topic");
    world
}

#[test]
#[ignore = "slow"]
fn header_that_the_makefile_does_not_name_is_built_in() {
    if !MAKE.is_installed() {
        return;
    }
    let header = |factor: u8| format!("#define FACTOR {factor}\n{}", HEADER.1);
    let world = project_with_a_factor(&MAKE, &[(HEADER.0, &header(2))]);
    world.write("calc.c", world.read("calc.c") + "\n").commit("Tidy");
    check(&world).exits(0);
    world.write(HEADER.0, header(3)).commit("Triple");
    assert_eq!(check(&world).exits(1).standings(), ["F1 P1 proven"]);
}

#[test]
#[ignore = "slow"]
fn cmake_gets_the_users_options_and_downloads_and_each_sides_defaults() {
    if !CMAKE.is_installed() {
        return;
    }
    let lists = |factor: u8| {
        format!(
            "{CMAKE_LISTS}set(FACTOR {factor} CACHE STRING \"\")\n\
             target_compile_definitions(calc PRIVATE FACTOR=${{FACTOR}})\n\
             option(NEEDS_MORE \"\" ON)\nif(NEEDS_MORE)\n  find_package(Absent REQUIRED)\nendif()\n\
             include(FetchContent)\nFetchContent_Declare(dep URL $ENV{{HOME}}/dep.tar)\n\
             FetchContent_MakeAvailable(dep)\nfile(READ ${{dep_SOURCE_DIR}}/dep.h text)\n"
        )
    };
    let world = project_with_a_factor(&CMAKE, &[("CMakeLists.txt", &lists(2))]);
    world.sh("cd ~; mkdir dep; touch dep/dep.h; tar cf dep.tar dep");
    world.write("CMakeLists.txt", lists(3)).commit("Triple");
    world.sh("cmake -S . -B build/debug -DNEEDS_MORE=OFF");
    let ran = check(&world).exits(1);
    assert_eq!(ran.standings(), ["F1 P1 proven"]);
    assert!(text(&ran.finding()["title"]).contains("doubles"), "{}", ran.stdout);
}
