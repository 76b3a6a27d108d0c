//! The packages that a JavaScript project asks for.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::lending::LOCKS;
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::dependencies::{Declared, PackageManager, entries, pair};

pub const PACKAGE_MANAGER: PackageManager = PackageManager {
    reads,
    parse,
    listing_command: LISTING,
    is_in_range,
    usual_name: str::to_owned,
};

const LISTING: &str = r#"node -e 'const fs = require("fs");
const folders = module.paths.concat(module.paths.map(it => it + "/.pnpm/node_modules"));
for (const name of fs.readFileSync(0, "utf8").split("\n")) {
  const file = folders.map(it => `${it}/${name}/package.json`).find(it => fs.existsSync(it));
  try { console.log("installed", name, JSON.parse(fs.readFileSync(file)).version) } catch {}
}'"#;

static YARN_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m)^"?(?<name>@?[^@\s"]+)@.*:\r?\n +version:? "?(?<wanted>[^\s"]+)"#)
});

static PNPM_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^  '?/?(?<name>(@[^/\s]+/)?[^@/\s']+)[@/](?<wanted>\d[^\s(:'_]*).*:")
});

static COMPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"([<>=~^]*)\s*v?([\w.*+-]+)"));

fn reads(path: &str) -> bool {
    let name = paths::file_name(path);
    name == "package.json" || LOCKS.contains(&name)
}

fn parse(path: &str, text: &str) -> Option<Declared> {
    let matches_of = |entry: &Regex| -> Declared {
        entry
            .captures_iter(text)
            .map(|found| (found["name"].into(), found["wanted"].into()))
            .collect()
    };
    match paths::file_name(path) {
        "package.json" => Some(in_package_json(&serde_json::from_str(text).ok()?)),
        "bun.lock" => Some(in_bun_lock(&json5::from_str(text).ok()?)),
        "yarn.lock" => Some(matches_of(&YARN_ENTRY)),
        "pnpm-lock.yaml" => Some(matches_of(&PNPM_ENTRY)),
        _ => in_package_lock(&serde_json::from_str(text).ok()?),
    }
}

fn is_in_range(range: &str, version: &str) -> Option<bool> {
    let version = version.parse().ok()?;
    Some(range.split("||").filter_map(node_range).any(|part| part.matches(&version)))
}

/// npm's ranges are Cargo's, but for their commas and for a bare version, which is exact.
fn node_range(range: &str) -> Option<semver::VersionReq> {
    let mut comparators = COMPARATOR.captures_iter(range).map(|comparator| {
        let is_exact = comparator[1].is_empty() && !comparator[2].contains(['x', '*']);
        format!("{}{}", if is_exact { "=" } else { &comparator[1] }, &comparator[2])
    });
    comparators.join(", ").parse().ok()
}

fn in_package_json(manifest: &Value) -> Declared {
    let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
    let all = kinds.iter().flat_map(|kind| entries(&manifest[kind]));
    let is_local =
        |wanted: &str| ["workspace:", "file:", "link:"].iter().any(|kind| wanted.starts_with(kind));
    all.filter_map(|(name, wanted)| pair(name, wanted))
        .filter(|(_, wanted)| !is_local(wanted))
        .collect()
}

fn in_package_lock(lock: &Value) -> Option<Declared> {
    let Some(packages) = lock.get("packages") else {
        let packages = entries(lock.get("dependencies")?);
        return Some(
            packages.filter_map(|(name, package)| pair(name, &package["version"])).collect(),
        );
    };
    let named = |(place, package): (&String, &Value)| {
        pair(place.strip_prefix("node_modules/")?, &package["version"])
    };
    Some(entries(packages).filter_map(named).collect())
}

fn in_bun_lock(lock: &Value) -> Declared {
    let resolved =
        entries(&lock["packages"]).filter_map(|(_, package)| package[0].as_str()?.rsplit_once('@'));
    resolved.map(|(name, version)| (name.to_owned(), version.to_owned())).collect()
}
