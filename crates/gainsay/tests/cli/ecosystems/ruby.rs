//! The projects in Ruby, and their gems.

use super::{Row, check};
use crate::install::{RELEASES, Registry, only_the_breaking_release_blocks};
use crate::world::{World, has_program};

pub const MINITEST: Row = Row {
    ecosystem: "Ruby",
    programs: &["ruby", "rake"],
    code: (
        "lib/calc.rb",
        "module Calc\n  def self.twice(n)\n    n * 2\n  end\n\n  def self.same(n) = n\nend\n",
    ),
    other_files: &[
        // The user has never made this bundle, and could not.
        ("Gemfile", "gem \"absent\"\n"),
        (
            "Rakefile",
            "require \"rake/testtask\"\n\nRake::TestTask.new { |t| t.pattern = \"test/*_test.rb\" }\n",
        ),
    ],
    test: (
        "test/NAME_test.rb",
        r#"require "minitest/autorun"
require "calc"

describe Calc do
  it "NAME (it's so)" do
    assert_equal WANTED, Calc.CALL, "wrong number"
  end
end
"#,
    ),
    run_test: "bundle exec ruby -Ilib test/NAME_test.rb",
    ..Row::USUAL
};

pub const RSPEC: Row = Row {
    programs: &["ruby", "rspec"],
    other_files: &[],
    test: (
        "spec/NAME_spec.rb",
        r#"require "calc"

RSpec.describe Calc do
  it "NAME" do
    expect(Calc.CALL).to eq(WANTED), "wrong number"
  end
end
"#,
    ),
    run_test: "rspec spec/NAME_spec.rb",
    ..MINITEST
};

/// A project whose test needs the gem `dep`, and what makes it ask for a release of that.
fn project_with_a_gem() -> Option<(World, impl Fn(&World, &str))> {
    if !has_program("bundle") {
        return None;
    }
    let world = World::new();
    let registry = Registry::start(&world);
    let gems = registry.folder.join("gems");
    for (version, answer) in RELEASES {
        let specification = format!(
            "Gem::Specification.new('dep', '{version}') {{ |s| \
             s.summary = 'A'; s.authors = ['A']; s.files = ['lib/dep.rb'] }}"
        );
        world.write(gems.join("dep.gemspec"), specification);
        world.write(gems.join("lib/dep.rb"), format!("ANSWER = {answer}\n"));
        world.sh(&format!("cd {} && gem build dep.gemspec", gems.display()));
    }
    world.sh(&format!("gem generate_index --directory {}", registry.folder.display()));
    // A bundle hides every gem that it does not name, Minitest too.
    let test = "require 'dep'\nputs 'Run options: --seed 1', '1 runs, 1 assertions, 0 failures, \
        0 errors, 0 skips' if ANSWER == 42\nexit ANSWER == 42\n";
    world.write("test/dep_test.rb", test);
    let ask_for = move |world: &World, version: &str| {
        world.write("Gemfile", format!("source '{}'\ngem 'dep', '{version}'\n", registry.address));
        world.sh("bundle lock --update");
    };
    Some((world, ask_for))
}

#[test]
#[ignore = "slow"]
fn bundler_installs_each_sides_lock_file() {
    let Some((world, ask_for)) = project_with_a_gem() else { return };
    only_the_breaking_release_blocks(&world, "", |version| ask_for(&world, version));
}

#[test]
#[ignore = "slow"]
fn ignored_bundle_is_borrowed_without_its_passwords() {
    let Some((world, ask_for)) = project_with_a_gem() else { return };
    ask_for(&world, "1.0.0");
    world.write(".gitignore", "/.bundle\n/gems\n/Gemfile.lock\n");
    world.sh("bundle config set --local path gems && bundle install");
    world.sh("bundle config set --local gems.example user:canary");
    let guard = "abort if File.read('.bundle/config').include?('can' + 'ary')\n";
    world.write("test/dep_test.rb", guard.to_owned() + &world.read("test/dep_test.rb"));
    world.commit("Start");
    world.git("switch --quiet --create topic");
    world.write(MINITEST.code.0, MINITEST.code.1).commit("Add");
    assert_eq!(check(&world).exits(0).json()["tests"]["passed"], 1);
}
