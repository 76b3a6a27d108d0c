//! Finds the interpreter and the packages that the user works with.
//!
//! A virtual environment is read and never run, since the change may have supplied it.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::poetry;
use crate::base::files;
use crate::sandbox::{Host, Install, printed_lines};

pub struct Installation {
    /// The real program, outside any virtual environment.
    pub interpreter: PathBuf,
    /// The name of its library folder, such as `python3.12`.
    pub name: String,
    pub venv: Option<PathBuf>,
    /// The real folders of installed packages, in the order that Python searches them.
    pub sites: Vec<PathBuf>,
}

impl Installation {
    /// The same interpreter, with only the packages that were installed for one side.
    pub fn with_packages_of(&self, install: &Install) -> Self {
        let site = |lib| install.product(format!("venv/{lib}/{}/site-packages", self.name));
        Self {
            interpreter: self.interpreter.clone(),
            name: self.name.clone(),
            venv: install.product("venv"),
            sites: ["lib", "lib64"].into_iter().filter_map(site).collect(),
        }
    }
}

pub fn find(host: &mut Host) -> Option<Installation> {
    let named = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].map(|name| host.environment.get(name));
    let usual =
        named.into_iter().flatten().chain([".venv", "venv"]).map(|it| host.checkout.join(it));
    let installation = usual
        .chain(poetry::environments(host, &host.checkout))
        .chain(files::list(&host.checkout))
        .find_map(|venv| from_venv(host, &venv))
        .or_else(|| on_path(host))?;

    let prefix = prefix_of(&installation.interpreter)?;
    host.allow_installation(prefix);
    host.view.allow(&installation.interpreter);
    for library in files::list(&prefix.join("lib")) {
        if files::name(&library).trim_start_matches("lib").starts_with(&installation.name) {
            host.allow_part(prefix, library);
        }
    }
    installation.sites.iter().for_each(|site| host.view.allow(site));
    host.set_inside("VIRTUAL_ENV", "venv");
    host.set_inside("PIP_CACHE_DIR", "tmp/pip");
    host.set_inside("UV_CACHE_DIR", "tmp/uv");
    // `uv run` then takes the environment as it is.
    host.set_inside("UV_PROJECT_ENVIRONMENT", "venv");
    host.set("UV_NO_SYNC", "1");
    // The two streams then interleave in the order they were written.
    host.set("PYTHONUNBUFFERED", "1");
    Some(installation)
}

fn on_path(host: &Host) -> Option<Installation> {
    let pin = files::read_text(&host.checkout.join(".python-version")).unwrap_or_default();
    let pin = pin.split_whitespace().next().filter(|pin| {
        !pin.starts_with('.') && pin.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    });
    let ask = |program: &Path, version: Option<&str>| {
        let python = host.trusted(program)?.envs(version.map(|pin| ("PYENV_VERSION", pin)));
        let said =
            printed_lines(python.args(["-I", "-S", "-c", "import sys; print(sys.executable)"]))?;
        from_program(host, said.first()?.as_ref())
    };
    // A program that is part of no installation is a version manager's stand-in.
    ["python3", "python"].iter().flat_map(|name| host.programs(name)).find_map(|program| {
        from_program(host, &program)
            .or_else(|| ask(&program, Some(pin?)))
            .or_else(|| ask(&program, None))
    })
}

fn from_program(host: &Host, program: &Path) -> Option<Installation> {
    from_venv(host, prefix_of(program)?).or_else(|| from_interpreter(host, program))
}

fn from_venv(host: &Host, venv: &Path) -> Option<Installation> {
    let settings = files::read_text(&venv.join("pyvenv.cfg"))?;
    let venv = venv.canonicalize().ok()?;
    let setting = |name| {
        let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    // An environment made with `--copies` has no link to follow.
    let home = Path::new(setting("home")?);
    let named = files::list(&venv.join("lib")).into_iter().map(|lib| home.join(files::name(&lib)));
    let mut programs = [venv.join("bin/python")].into_iter().chain(named);
    let base = programs.find_map(|program| from_interpreter(host, &program))?;

    let mut sites = sites_in(&venv, &base.name);
    sites.retain(|site| site.starts_with(&venv) && site.ends_with("site-packages"));
    if setting("include-system-site-packages") == Some("true") {
        sites.extend(base.sites);
    }
    Some(Installation { venv: Some(venv), sites, ..base })
}

fn from_interpreter(host: &Host, program: &Path) -> Option<Installation> {
    let interpreter = program.canonicalize().ok().filter(|real| real.is_file())?;
    let prefix = prefix_of(&interpreter).filter(|&prefix| prefix != host.checkout)?;
    let libraries = ["lib", "lib64"].iter().flat_map(|lib| files::list(&prefix.join(lib)));
    let library = libraries.into_iter().find(|library| {
        files::name(library).starts_with(files::name(&interpreter))
            && library.join("os.py").is_file()
    })?;
    let name = files::name(&library).to_owned();

    let mut sites = Vec::new();
    sites.extend(host.home.iter().flat_map(|home| sites_in(&home.join(".local"), &name)));
    if prefix == Path::new("/usr") {
        sites.extend(sites_in(Path::new("/usr/local"), &name));
    }
    sites.extend(sites_in(prefix, &name));
    Some(Installation { interpreter, name, venv: None, sites })
}

fn sites_in(prefix: &Path, name: &str) -> Vec<PathBuf> {
    let sites = [
        format!("lib/{name}/site-packages"),
        format!("lib64/{name}/site-packages"),
        format!("lib/{name}/dist-packages"),
        "lib/python3/dist-packages".to_owned(),
    ];
    let sites = sites.iter().filter_map(|site| prefix.join(site).canonicalize().ok());
    sites.filter(|site| files::name(site).ends_with("-packages")).unique().collect()
}

fn prefix_of(program: &Path) -> Option<&Path> {
    program.parent()?.parent()
}
