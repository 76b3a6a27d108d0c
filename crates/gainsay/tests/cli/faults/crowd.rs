//! Eight at once in one folder, with no journal there yet.

use serde_json::json;

use crate::shop;
use crate::world::{Ran, World};

fn eight_at_once(world: &World, args: &str) -> Vec<Ran> {
    std::thread::scope(|scope| {
        let runs = [(); 8].map(|()| scope.spawn(|| world.review(args)));
        runs.map(|run| run.join().unwrap()).into()
    })
}

#[test]
#[ignore = "slow"]
fn same_review_is_paid_for_once() {
    let plain = World::without_git();
    plain.write("shop.py", shop::head()).script("reader-review", shop::review([shop::finding()]));
    for world in [shop::reported(json!({})), plain] {
        for ran in eight_at_once(&world, "") {
            assert_eq!(ran.exits(1).standings(), ["F1 P1 unexamined"]);
        }
        assert_eq!(world.calls(), ["critic-examine.1", "reader-review.1"]);
    }
}

#[test]
#[ignore = "slow"]
fn different_runs_all_finish_though_only_one_is_kept() {
    let world = shop::reported(json!({}));
    world.write(world.outside("home/.config/gainsay/gainsay.toml"), "keep-runs = 1");
    for ran in eight_at_once(&world, "--fresh") {
        assert_eq!(ran.exits(1).standings(), ["F1 P1 unexamined"]);
    }
    assert_eq!(world.calls().len(), 16);
    world.review("").exits(1);
    assert_eq!(world.gainsay("runs").stdout.lines().count(), 1);
    assert_eq!(crate::store::kept_runs(&world), 1);
}
