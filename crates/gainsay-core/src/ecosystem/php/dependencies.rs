//! The packages that a PHP project has locked.

use serde_json::Value;

use crate::base::paths;
use crate::ecosystem::dependencies::{Declared, PackageManager, items, pair};

pub const MANIFEST: &str = "composer.json";
pub const LOCK: &str = "composer.lock";

pub const PACKAGE_MANAGER: PackageManager = PackageManager {
    reads: |path| paths::file_name(path) == LOCK,
    parse,
    listing_command: LISTING,
    is_in_range: |_, _| None,
    usual_name: str::to_lowercase,
};

const LISTING: &str = r#"php -r '$all = json_decode(@file_get_contents("vendor/composer/installed.json"), true);
foreach ($all["packages"] ?? [] as $it) echo "installed $it[name] $it[version]\n";'"#;

fn parse(_path: &str, text: &str) -> Option<Declared> {
    let lock: Value = serde_json::from_str(text).ok()?;
    let packages = items(&lock["packages"]).chain(items(&lock["packages-dev"]));
    let downloads = packages.filter(|package| package["dist"]["type"] != "path");
    Some(downloads.filter_map(|it| pair(it["name"].as_str()?, &it["version"])).collect())
}
