//! How `--install` makes a virtual environment from a commit's files.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use toml::{Table, Value};

use super::dependencies::is_list_name;
use super::installation::Installation;
use super::lending::is_python;
use crate::base::files;
use crate::ecosystem::lending::{is_aside, quoted};
use crate::sandbox::{Host, Install, PendingCommit, Recipe, RegistrySettings};

pub const LANGUAGE: &str = "python";
const PIP: &str = "python -m pip --disable-pip-version-check --no-input";
/// Wheels of what builds the project, beside the environment.
const BUILD_TOOLS: &str = "build-tools";
const PIP_SETTINGS: [&str; 7] =
    ["index-url", "extra-index-url", "no-index", "find-links", "trusted-host", "cert", "proxy"];
const UV_VARIABLES: &str = "UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL \
    UV_FIND_LINKS UV_INSECURE_HOST UV_NATIVE_TLS";
/// Tools that take the version from git are told one, since the copy has no history.
const VERSION_VARIABLES: [&str; 4] = [
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
];

/// The commit's Python project.
struct Manifests<'a> {
    commit: &'a PendingCommit<'a>,
    folder: PathBuf,
    pyproject: Value,
}

pub fn index(host: &Host) -> RegistrySettings {
    let variable = |setting: &str| format!("PIP_{}", setting.to_uppercase().replace('-', "_"));
    let names = format!("{UV_VARIABLES} {}", PIP_SETTINGS.map(variable).join(" "));
    let mut index = RegistrySettings::from_variables(host, &names);

    let named = |name| host.environment.get(name).map(PathBuf::from);
    let in_home = |path| Some(host.home.as_ref()?.join(path));
    let first_to_last = [
        named("PIP_CONFIG_FILE"),
        named("XDG_CONFIG_HOME").or(in_home(".config")).map(|folder| folder.join("pip/pip.conf")),
        in_home("Library/Application Support/pip/pip.conf"),
        in_home(".pip/pip.conf"),
        Some("/etc/pip.conf".into()),
    ];
    for file in first_to_last.into_iter().flatten().filter(|file| host.in_checkout(file).is_none())
    {
        // An indented line goes on with the value before it.
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let text = text.replace("\r\n", "\n").replace("\n ", " ").replace("\n\t", " ");
        for (name, value) in text.lines().rev().filter_map(|line| line.split_once(['=', ':'])) {
            let name = name.trim().replace('_', "-");
            if PIP_SETTINGS.contains(&&*name) {
                index.variables.entry(variable(&name)).or_insert_with(|| value.trim().to_owned());
            }
        }
    }
    index
}

pub fn recipe(
    commit: &PendingCommit<'_>,
    installation: &Installation,
    index: &RegistrySettings,
) -> Option<Recipe> {
    let manifests = Manifests::find(commit)?;
    let mut recipe = Recipe {
        language: LANGUAGE,
        folder: manifests.folder.clone(),
        index: index.clone(),
        toolchain: installation.interpreter.clone(),
        products: vec!["venv".into(), BUILD_TOOLS.into()],
        ..Recipe::default()
    };
    let mut steps = vec![
        format!("{} -m venv \"$VIRTUAL_ENV\"", quoted(&installation.interpreter)),
        format!("cd {}", quoted(&Path::new(".").join(&manifests.folder))),
        format!("export {}", pretended_version()),
    ];
    let by_lock = manifests.by_uv(&mut recipe).or_else(|| manifests.by_poetry(&mut recipe));
    steps.push(by_lock.or_else(|| manifests.by_pip(&mut recipe))?);
    if manifests.needs_pytest() {
        steps.push(format!("python -I -c 'import pytest' 2>/dev/null || {PIP} install pytest"));
    }
    if let Some(tools) = manifests.build_tools().filter(|tools| !tools.is_empty()) {
        let tools = shell_words::join(tools);
        steps.push(format!("{PIP} wheel -w \"$VIRTUAL_ENV/../{BUILD_TOOLS}\" -- {tools}"));
    }
    Some(Recipe { script: steps.join("\n"), ..recipe })
}

/// Has the project itself installed in its side, with no network, for its metadata and extensions.
pub fn install_project(commit: &mut PendingCommit<'_>, install: &Install) {
    if Manifests::find(commit).and_then(|manifests| manifests.build_tools()).is_none() {
        return;
    }
    let tools = install.product(BUILD_TOOLS);
    tools.iter().for_each(|tools| commit.view.allow(tools));
    let tools = tools.map(|tools| format!("--find-links {}", quoted(&tools))).unwrap_or_default();
    let folder = quoted(&Path::new(".").join(&install.recipe.folder));
    let version = pretended_version();
    commit
        .own_scripts
        .push(format!("{version} {PIP} install --no-index --no-deps {tools} -e {folder}"));
}

impl<'a> Manifests<'a> {
    /// The outermost project, since runs have one environment.
    fn find(commit: &'a PendingCommit<'a>) -> Option<Self> {
        let folders = commit.files.iter().filter(|file| !is_aside(file)).filter_map(|file| {
            let folder = file.parent()?;
            match files::name(file) {
                "pyproject.toml" | "setup.py" => Some(folder),
                _ if !is_list(file) => None,
                _ if folder.ends_with("requirements") => folder.parent(),
                _ => Some(folder),
            }
        });
        let holds_python = |folder: &&Path| {
            commit.files.iter().any(|file| file.starts_with(folder) && is_python(file))
        };
        let folder = folders.unique().filter(holds_python).min_by_key(|f| f.iter().count())?;
        let settings = commit.read(folder.join("pyproject.toml")).unwrap_or_default();
        let pyproject = Value::Table(settings.parse().unwrap_or_default());
        Some(Self { commit, folder: folder.to_owned(), pyproject })
    }

    fn read(&self, name: &str) -> Option<String> {
        self.commit.read(self.folder.join(name))
    }

    fn setting(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(&self.pyproject, |table, key| table.get(key))
    }

    fn texts(&self, path: &str) -> Vec<String> {
        let items = self.setting(path).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// The names of the extras or groups in a table that tests need.
    fn for_tests(&self, path: &str) -> Vec<String> {
        let names = self.setting(path).and_then(Value::as_table).into_iter().flat_map(Table::keys);
        for_tests(names.cloned().collect())
    }

    /// A flag for each of them.
    fn flags(&self, flag: &str, paths: &[&str]) -> String {
        let names = paths.iter().flat_map(|path| self.for_tests(path)).unique();
        shell_words::join(names.map(|name| format!("{flag}={name}")))
    }

    /// Has a recipe obey a lock file. One that names a local package needs the whole commit.
    fn use_lock_file(
        &self,
        recipe: &mut Recipe,
        lock: &str,
        is_local: impl Fn(&Value) -> bool,
    ) -> Option<()> {
        let packages = self.read(lock)?.parse::<Table>().unwrap_or_default().remove("package");
        let packages = packages.iter().filter_map(Value::as_array).flatten();
        if packages.filter_map(|package| package.get("source")).any(is_local) {
            recipe.inputs.insert(PathBuf::new());
        }
        recipe
            .inputs
            .extend([lock, "pyproject.toml", "uv.toml"].map(|name| self.folder.join(name)));
        recipe.version_files.push(self.folder.join(lock));
        recipe.is_locked = true;
        Some(())
    }

    fn by_uv(&self, recipe: &mut Recipe) -> Option<String> {
        self.use_lock_file(recipe, "uv.lock", |source| {
            let mut places = source.as_table().into_iter().flat_map(Table::values);
            places.any(|place| place.as_str().is_some_and(|at| at != "." && !at.contains("://")))
        })?;
        Some(format!(
            "{}\nUV_PROJECT_ENVIRONMENT=\"$VIRTUAL_ENV\" \"$tool\" sync --frozen --inexact \
             --all-packages --no-install-project --no-python-downloads --link-mode copy \
             --python \"$VIRTUAL_ENV/bin/python\" {} {}",
            fetch_tool("uv"),
            self.flags("--group", &["dependency-groups"]),
            self.flags("--extra", &["project.optional-dependencies"]),
        ))
    }

    fn by_poetry(&self, recipe: &mut Recipe) -> Option<String> {
        self.use_lock_file(recipe, "poetry.lock", |source| {
            matches!(source.get("type").and_then(Value::as_str), Some("directory" | "file"))
        })?;
        Some(format!(
            "{}\nPOETRY_KEYRING_ENABLED=false \"$tool\" install --no-root --no-interaction {} {}",
            fetch_tool("poetry"),
            self.flags("--with", &["tool.poetry.group", "dependency-groups"]),
            self.flags("--extras", &["tool.poetry.extras", "project.optional-dependencies"]),
        ))
    }

    /// Nothing, if the project does not say what it needs.
    fn by_pip(&self, recipe: &mut Recipe) -> Option<String> {
        let lists = self.commit.files.iter().filter(|file| is_list(file)).collect_vec();
        let mut arguments = Vec::new();
        for list in self.lists_for_tests(&lists) {
            arguments.push(format!("--requirement={list}"));
            recipe.version_files.push(self.folder.join(list));
        }
        let mut is_local = false;
        if !arguments.is_empty() {
            // One list can include another.
            let texts = lists.iter().filter_map(|list| self.commit.read(list)).join("\n");
            is_local = texts.lines().any(needs_tree);
            recipe.inputs.extend(lists.into_iter().cloned());
        }

        let extras = self.for_tests("project.optional-dependencies");
        let mut wanted = self.texts("project.dependencies");
        for extra in &extras {
            wanted.extend(self.texts(&format!("project.optional-dependencies.{extra}")));
        }
        let mut groups = self.for_tests("dependency-groups");
        let mut next = 0;
        while let Some(group) = groups.get(next).map(|name| format!("dependency-groups.{name}")) {
            wanted.extend(self.texts(&group));
            let items = self.setting(&group).and_then(Value::as_array).into_iter().flatten();
            let included = items.filter_map(|item| item.get("include-group")?.as_str());
            groups = groups.into_iter().chain(included.map(str::to_owned)).unique().collect();
            next += 1;
        }

        let has_table = self.setting("project").is_some();
        let is_computed = if has_table {
            // An extra that names the project itself must not fetch a release of it.
            let own = self.setting("project.name").and_then(Value::as_str).map(normalised);
            self.texts("project.dynamic").iter().any(|field| field.ends_with("dependencies"))
                || wanted.iter().any(|line| line.split('[').next().map(normalised) == own)
        } else {
            self.build_tools().is_some()
        };
        if is_computed {
            let known = self.setting("project.optional-dependencies").is_some();
            let extras = if known { extras.join(",") } else { "test,tests,testing".to_owned() };
            arguments.push(if extras.is_empty() {
                "--editable=.".to_owned()
            } else {
                format!("--editable=.[{extras}]")
            });
        }
        if has_table || is_computed || !wanted.is_empty() {
            let name =
                if self.read("pyproject.toml").is_some() { "pyproject.toml" } else { "setup.py" };
            recipe.version_files.push(self.folder.join(name));
        }
        if is_local || is_computed || wanted.iter().any(|line| needs_tree(line)) {
            recipe.inputs.insert(PathBuf::new());
        }
        if arguments.is_empty() && wanted.is_empty() {
            return has_table.then(String::new);
        }
        Some(format!(
            "{PIP} install {} -- {}",
            shell_words::join(arguments),
            shell_words::join(wanted)
        ))
    }

    /// The main list of requirements, and those for tests, relative to the project.
    fn lists_for_tests(&self, lists: &[&PathBuf]) -> Vec<String> {
        let own = lists.iter().filter_map(|list| list.strip_prefix(&self.folder).ok()?.to_str());
        let own = own.filter(|list| {
            let folder = list.rsplit_once('/').map_or("", |(folder, _)| folder);
            ["", "requirements", "test", "tests"].contains(&folder)
                && list.ends_with(".txt")
                && !list.contains("constraints")
        });
        let (main, others): (Vec<_>, Vec<_>) = own
            .map(str::to_owned)
            .partition(|list| ["requirements.txt", "requirements/base.txt"].contains(&&**list));
        [main, for_tests(others)].concat()
    }

    /// What builds the project, if it is one that can be installed.
    fn build_tools(&self) -> Option<Vec<String>> {
        let mut tools = match self.setting("build-system") {
            Some(_) => self.texts("build-system.requires"),
            None => self.read("setup.py").map(|_| vec!["setuptools".to_owned()])?,
        };
        let is_package = |path| self.setting(path).and_then(Value::as_bool) != Some(false);
        if !is_package("tool.poetry.package-mode") || !is_package("tool.uv.package") {
            return None;
        }
        // These ask for more once they run.
        for (tool, more) in
            [("setuptools", "wheel"), ("hatchling", "editables"), ("pdm", "editables")]
        {
            if tools.iter().any(|required| required.starts_with(tool)) {
                tools.push(more.to_owned());
            }
        }
        Some(tools)
    }

    /// Many projects leave it to the developer to have pytest.
    fn needs_pytest(&self) -> bool {
        let mut sources = self.commit.files.iter().filter(|file| is_python(file));
        sources.any(|file| {
            let name = files::name(file);
            let is_test = super::pytest::collects(name);
            let suits_pytest =
                |text: String| text.contains("pytest") || text.contains("\ndef test");
            name == "conftest.py" || is_test && self.commit.read(file).is_some_and(suits_pytest)
        })
    }
}

/// The names that speak of tests or, if there are none, of development.
fn for_tests(names: Vec<String>) -> Vec<String> {
    let with_word = |words: &[&str]| {
        let has_word = |name: &&String| {
            let mut parts = name
                .split(['-', '_', '.', '/'])
                .filter(|part| !["requirements", "txt"].contains(part));
            parts.next().is_some_and(|part| words.contains(&part)) && parts.next().is_none()
        };
        names.iter().filter(has_word).cloned().collect_vec()
    };
    let tests = with_word(&["test", "tests", "testing"]);
    if tests.is_empty() { with_word(&["dev", "develop", "development"]) } else { tests }
}

fn is_list(file: &Path) -> bool {
    is_list_name(&file.to_string_lossy())
}

/// Whether a requirement names something in the commit, other than a list.
fn needs_tree(line: &str) -> bool {
    let line = line.split('#').next().unwrap_or_default().trim();
    if ["-r", "-c", "--requirement", "--constraint"].iter().any(|flag| line.starts_with(flag)) {
        return !is_list_name(line);
    }
    let is_path = line.contains('/')
        || ["-e", "--editable", "-f", "--find-links", "."]
            .iter()
            .any(|start| line.starts_with(start))
        || [".whl", ".tar.gz", ".zip"].iter().any(|archive| line.contains(archive));
    line.contains("file:") || is_path && !line.contains("://")
}

fn normalised(name: &str) -> String {
    super::distribution::normalise(name.trim())
}

fn pretended_version() -> String {
    VERSION_VARIABLES.map(|name| format!("{name}=9999")).join(" ")
}

/// A script that sets `$tool` to an installer, which it fetches if runs do not have it.
fn fetch_tool(name: &str) -> String {
    format!(
        "tool={name}\nif ! {name} --version >/dev/null 2>&1; then\n\
         python -m venv \"$TMPDIR/tool\"\n\"$TMPDIR\"/tool/bin/{PIP} install -q {name}\n\
         tool=\"$TMPDIR/tool/bin/{name}\"\nfi"
    )
}
