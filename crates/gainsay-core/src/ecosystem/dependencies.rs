//! The packages that a project asks for, where runs borrow an install and do not make their own.

use serde_json::Value;

use super::tooling::toolings;

/// The names of packages, each with a version or a range.
pub type Declared = Vec<(String, String)>;

/// How one ecosystem declares packages, and lists those that are installed.
pub struct PackageManager {
    /// Whether a path is that of one of its manifests or lock files.
    pub(super) reads: fn(&str) -> bool,
    /// What such a file asks for, or nothing if it cannot be read.
    pub(super) parse: fn(path: &str, text: &str) -> Option<Declared>,
    /// A command that is given names on its input, and prints `installed NAME VERSION` for each.
    pub listing_command: &'static str,
    /// Whether a version is in a range, or nothing if either cannot be read.
    pub(super) is_in_range: fn(range: &str, version: &str) -> Option<bool>,
    /// The form in which two spellings of a package's name are equal.
    pub(super) usual_name: fn(&str) -> String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub name: String,
    /// A version or a range, as the file has it.
    pub wanted: String,
}

impl PackageManager {
    /// The package manager whose manifest or lock file this is.
    pub fn of_file(path: &str) -> Option<&'static Self> {
        toolings()
            .filter_map(|tooling| tooling.package_manager)
            .find(|manager| (manager.reads)(path))
    }

    /// What such a file asks for, or nothing if it cannot be read.
    pub fn declared(&self, path: &str, text: &str) -> Option<Vec<Dependency>> {
        if text.trim().is_empty() {
            return Some(Vec::new());
        }
        let declared = (self.parse)(path, text)?.into_iter();
        Some(
            declared
                .map(|(name, wanted)| Dependency { name: (self.usual_name)(&name), wanted })
                .collect(),
        )
    }

    /// The names and versions in the output of the listing command.
    pub fn installed(&self, output: &str) -> impl Iterator<Item = (String, String)> {
        output.lines().filter_map(move |line| {
            let (name, version) = line.strip_prefix("installed ")?.split_once(' ')?;
            Some(((self.usual_name)(name), version.to_owned()))
        })
    }

    /// Whether an installed version is known to be one that is wanted.
    pub fn accepts(&self, wanted: &str, installed: &str) -> bool {
        wanted == installed
            || matches!(wanted, "" | "*" | "latest")
            || (self.is_in_range)(wanted, installed) == Some(true)
    }
}

pub fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn pair(name: &str, wanted: &Value) -> Option<(String, String)> {
    Some((name.to_owned(), wanted.as_str()?.to_owned()))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn declared(path: &str, text: &str) -> String {
        let declared = PackageManager::of_file(path).unwrap().declared(path, text).unwrap();
        declared.iter().map(|package| format!("{} {}", package.name, package.wanted)).join("; ")
    }

    #[test]
    fn each_kind_of_file_gives_names_and_versions() {
        for (path, text, expected) in [
            ("package.json", r#"{"dependencies": {"a": "^1", "b": "workspace:*"}}"#, "a ^1"),
            (
                "package-lock.json",
                r#"{"packages": {"": {"version": "9.0.0"}, "node_modules/@s/a": {"version": "1.0.0"}}}"#,
                "@s/a 1.0.0",
            ),
            ("yarn.lock", "\"@s/a@^1\", \"@s/a@^1.1\":\n  version \"1.2.0\"\n", "@s/a 1.2.0"),
            ("yarn.lock", "\"a@npm:^1\":\r\n  version: 1.2.0\r\n", "a 1.2.0"),
            (
                "pnpm-lock.yaml",
                "packages:\n  '@s/a@1.0.0':\n  /b@2.0.0(c@1):\n",
                "@s/a 1.0.0; b 2.0.0",
            ),
            ("bun.lock", r#"{"packages": {"a": ["a@1.0.0", ""],}}"#, "a 1.0.0"),
            (
                "requirements/dev.txt",
                "-r a.txt\n# b\nPy_YAML[c]>=6,<7 ; os_name == 'x'\nd==1 --hash=e \\\n",
                "py-yaml >=6,<7; d ==1",
            ),
            (
                "pyproject.toml",
                "project.dependencies = ['a']\ndependency-groups.t = ['b>1']",
                "a ; b >1",
            ),
            (
                "uv.lock",
                "[[package]]\nname = 'own'\nversion = '2'\nsource.editable = '.'\n\
                 [[package]]\nname = 'a'\nversion = '1.0'",
                "a ==1.0",
            ),
        ] {
            assert_eq!(declared(path, text), expected, "{path}");
        }
    }

    #[test]
    fn ranges_are_read_as_their_installer_reads_them() {
        let [node, python] =
            ["package.json", "pyproject.toml"].map(|path| PackageManager::of_file(path).unwrap());
        for (manager, wanted, good, bad) in [
            (node, "1.2.0", "1.2.0", "1.3.0"),
            (node, "^1.2.0", "1.9.0", "2.0.0"),
            (node, ">= 1.2 <2 || 4.x", "4.1.0", "3.0.0"),
            (python, "==1.0", "1.0.0", "1.0.1"),
            (python, "~=1.4, !=1.5", "1.6", "1.5"),
        ] {
            assert!(manager.accepts(wanted, good) && !manager.accepts(wanted, bad), "{wanted}");
        }
        assert!(!node.accepts("github:a/b#main", "1.0.0"));
    }
}
