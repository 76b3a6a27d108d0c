//! The members of a council, and which model plays each of them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Proposal;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::settings::{ModelSettings, Tier, back_end_of};

pub const QUESTIONER: &str = "QUESTIONER";
pub const ARBITER: &str = "ARBITER";
pub const VERIFIER: &str = "VERIFIER";

const MAX_SEATS: usize = 8;
const MAX_NAME_CHARACTERS: usize = 40;

const FOCUSES: [(&str, &str); 9] = [
    ("PERF", "performance: latency, throughput and memory, at realistic sizes"),
    ("SEC", "security: who could abuse this, and what they would gain"),
    ("UX", "the experience of users: what they see, expect and get wrong"),
    ("A11Y", "accessibility: keyboards, screen readers, contrast and motion"),
    ("SCOPE", "scope: whether this does more or less than is needed"),
    ("ARCH", "architecture: boundaries, coupling, and what becomes hard to change"),
    ("COST", "cost: money and time, at first and from then on"),
    ("DARKMODE", "the dark theme: colours, contrast and images on a dark ground"),
    ("LIGHTMODE", "the light theme: colours, contrast and images on a light ground"),
];

/// Members of one team speak at once. Each gets an angle, so that they do not all say the same.
const ANGLES: [&str; 4] = [
    "the merits, that is, whether it achieves what it is for",
    "the practice, that is, what it costs, what could go wrong, and how it could be undone",
    "the alternatives, doing nothing among them",
    "the people affected, and how it will look in a year",
];

/// One debater.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    #[serde(rename = "bench")]
    pub team: Team,
    /// Its position in its team, from 0.
    place: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Team {
    Advocate,
    Critic,
}

impl Seat {
    /// What its name asks it to look at. `SECURITY` has a focus, and `RESEARCH` has none.
    pub fn focus(&self) -> Vec<&'static str> {
        let name = self.name.to_uppercase();
        let is_named = |key: &str| name.split(['-', '_']).any(|word| word.starts_with(key));
        FOCUSES.iter().filter(|(key, _)| is_named(key)).map(|(_, focus)| *focus).collect()
    }

    pub fn angle(&self) -> &'static str {
        ANGLES[self.place % ANGLES.len()]
    }
}

/// The advocates, and then the critics.
pub fn seats(proposal: &Proposal) -> Result<Vec<Seat>> {
    let n = proposal.n;
    if !(2..=MAX_SEATS).contains(&n) {
        return Err(Error::input(format!("--n must be from 2 to {MAX_SEATS}, and is {n}"))
            .with_hint("the other side has one seat fewer, and needs at least one"));
    }
    let sizes = if proposal.skeptic { [n - 1, n] } else { [n, n - 1] };
    let names: Vec<Vec<String>> = match &proposal.roles {
        Some(roles) => roles.split(':').map(names).collect(),
        None => [("ADVOCATE", sizes[0]), ("CRITIC", sizes[1])]
            .map(|(name, size)| (1..=size).map(|number| format!("{name}-{number}")).collect())
            .into(),
    };
    if !names.iter().map(Vec::len).eq(sizes) {
        let (advocates, critics) = (count(sizes[0], "advocate"), count(sizes[1], "critic"));
        return Err(Error::input(format!(
            "--roles does not match the seats: it must name {advocates} and {critics}"
        ))
        .with_hint(
            "advocates come before the colon, as in \"A,B:C\"; --n and --skeptic change the seats",
        ));
    }
    check_names(&names.concat())?;
    let teams = [Team::Advocate, Team::Critic].into_iter().zip(names);
    let seats = teams.flat_map(|(team, names)| {
        names.into_iter().enumerate().map(move |(place, name)| Seat { name, team, place })
    });
    Ok(seats.collect())
}

/// The model or tier of each role. One that is left out gets the model of `--model`.
pub fn cast(
    proposal: &Proposal,
    seats: &[Seat],
    complexity: usize,
    settings: &ModelSettings,
) -> BTreeMap<String, String> {
    let names_a_model =
        |spec: &str| spec.contains([':', '/']) || Tier::alone(back_end_of(spec)).is_some();
    let keeps_tiers = !settings.model.as_deref().is_some_and(names_a_model);
    let top_from =
        |least| keeps_tiers.then_some(if complexity >= least { Tier::Top } else { Tier::Mid });
    let debaters = seats.iter().map(|seat| match seat.team {
        Team::Advocate => (&*seat.name, &proposal.model_advocate, top_from(3)),
        Team::Critic => (&*seat.name, &proposal.model_critic, top_from(3)),
    });
    let others = [
        (ARBITER, &proposal.model_arbiter, top_from(2)),
        (QUESTIONER, &proposal.model_questioner, Some(Tier::Small)),
        (VERIFIER, &None, Some(Tier::Mid)),
    ];
    let specs = debaters.chain(others).filter_map(|(role, flag, tier)| {
        Some((role.to_owned(), flag.clone().or(tier.map(|tier| tier.to_string()))?))
    });
    specs.collect()
}

fn check_names(names: &[String]) -> Result<()> {
    let all = names.iter().map(String::as_str);
    // A name becomes part of the names of request files.
    let is_plain = |name: &&str| {
        name.chars().count() <= MAX_NAME_CHARACTERS
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    };
    if let Some(name) = all.clone().find(|name| !is_plain(name)) {
        return Err(Error::input(format!("`{name}` cannot be the name of a role"))
            .with_hint(format!("use up to {MAX_NAME_CHARACTERS} letters, digits and hyphens")));
    }
    let everyone = all.chain([QUESTIONER, ARBITER, VERIFIER]).map(str::to_uppercase);
    if let Some(name) = everyone.duplicates().next() {
        return Err(Error::input(format!(
            "--roles would give the council two members named {name}"
        )));
    }
    Ok(())
}

fn names(list: &str) -> Vec<String> {
    let names = list.split(',').map(|name| name.split_whitespace().join("-"));
    names.filter(|name| !name.is_empty()).collect()
}
