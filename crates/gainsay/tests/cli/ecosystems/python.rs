//! The projects in Python.

use super::{Row, with_managers};

pub const UNITTEST: Row = Row {
    ecosystem: "Python",
    programs: &["python3"],
    code: ("calc.py", "def twice(n):\n    return n * 2\n\n\ndef same(n):\n    return n\n"),
    other_files: &[],
    test: (
        "test_NAME.py",
        r#"import unittest

import calc


class Calc(unittest.TestCase):
    def test_NAME(self):
        self.assertEqual(calc.CALL, WANTED, "wrong number")
"#,
    ),
    run_test: "python -m unittest -v test_NAME",
    ..Row::USUAL
};

const CODE: (&str, &str) = ("src/calc/__init__.py", UNITTEST.code.1);

/// Each manager keeps an environment in which the checkout's own code is installed.
pub const UV: Row = Row {
    code: CODE,
    other_files: &[
        (".gitignore", ".venv\nuv.lock\n__pycache__\n"),
        (
            "pyproject.toml",
            "[project]\nname = \"calc\"\nversion = \"1\"\n\n\
             [build-system]\nrequires = [\"uv_build\"]\nbuild-backend = \"uv_build\"\n",
        ),
    ],
    run_test: "uv run python -m unittest -v test_NAME",
    equip: with_managers,
    build: "uv sync --quiet --offline",
    ..UNITTEST
};

pub const POETRY: Row = Row {
    code: CODE,
    other_files: &[
        (".gitignore", "poetry.lock\n__pycache__\n"),
        ("pyproject.toml", "[project]\nname = \"calc\"\nversion = \"1\"\n"),
    ],
    equip: with_managers,
    build: "poetry install --quiet",
    ..UNITTEST
};

pub const EXTENSION: Row = Row {
    programs: &["python3", "cc", "python3-config"],
    code: (
        "calc.c",
        r#"#include <Python.h>

static PyObject *twice(PyObject *module, PyObject *number) {
  long n = PyLong_AsLong(number);
  return PyLong_FromLong(n * 2);
}

static PyObject *same(PyObject *module, PyObject *number) {
  return Py_NewRef(number);
}

static PyMethodDef functions[] = {{"twice", twice, METH_O}, {"same", same, METH_O}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "calc", NULL, 0, functions};

PyMODINIT_FUNC PyInit_calc(void) {
  return PyModule_Create(&module);
}
"#,
    ),
    other_files: &[
        (".gitignore", "build\n*.so\n__pycache__\n"),
        (
            "setup.py",
            "from setuptools import Extension, setup\n\n\
             setup(name=\"calc\", ext_modules=[Extension(\"calc\", [\"calc.c\"])])\n",
        ),
    ],
    build: "python3 setup.py --quiet build_ext --inplace",
    ..UNITTEST
};
