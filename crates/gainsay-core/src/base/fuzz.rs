//! Feeds a parser mutations of good input.
//!
//! In the suite that is a few hundred cases, the same each time. With `GAINSAY_FUZZ_SECONDS` it
//! tries new ones for that long, and also looks for input whose cost outgrows its size.

use std::io::{self, Write};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};
use std::{env, fs};

use fastrand::Rng;
use proptest::test_runner::{Config, RngSeed};

const CASES: usize = 300;
const SMALL_BYTES: usize = 16 << 10;

/// What parsers tend to trip over.
const TRICKY_BYTES: [&[u8]; 16] = [
    b"\n",
    b"\r",
    b"\0",
    b" ",
    b"\"",
    b"\\",
    b"{",
    b"[",
    b"(",
    b"|",
    b"\xff",
    b"\xff\xfe",
    "\u{feff}".as_bytes(),
    "é\u{2028}𝄞".as_bytes(),
    b"4294967295",
    b"18446744073709551616",
];

/// The settings with which property tests try the same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// `check` asserts what must hold for any input. An input that fails is kept in a file.
pub fn bytes(samples: &[&str], check: impl Fn(&[u8])) {
    let cost = |input: &[u8]| {
        let before = processor_time();
        if panic::catch_unwind(AssertUnwindSafe(|| check(input))).is_err() {
            fail("the check failed", input);
        }
        processor_time() - before
    };
    let Ok(seconds) = env::var("GAINSAY_FUZZ_SECONDS") else {
        let mut rng = Rng::with_seed(1);
        return (0..CASES).for_each(|_| _ = cost(&mutated(samples, &mut rng)));
    };
    let (mut rng, mut cases) = (Rng::new(), 0);
    let end = Instant::now() + Duration::from_secs(seconds.parse().expect("it is a number"));
    while Instant::now() < end {
        (0..CASES).for_each(|_| _ = cost(&mutated(samples, &mut rng)));
        let input = mutated(samples, &mut rng);
        let mut pieces = [piece(&input, &mut rng), piece(&input, &mut rng)];
        pieces.sort_by_key(|piece| piece.start);
        let sized = |step| enlarged(&input, &pieces, SMALL_BYTES << (3 * step));
        // Eight times the input costs 64 times as much if the work is quadratic, and 23 times in a
        // diff at its worst. Caches or a change of method can add to that for one step, not for two.
        let outgrows = |step| cost(&sized(step + 1)) > 36 * cost(&sized(step)).max(TICK);
        if (0..2).all(outgrows) {
            fail("the cost grows faster than the input", &sized(1));
        }
        cases += CASES + 1;
    }
    // The test runner would swallow `eprintln!`.
    writeln!(io::stderr(), "{cases} cases").unwrap();
}

/// [`bytes`], for a parser of text.
pub fn text(samples: &[&str], check: impl Fn(&str)) {
    bytes(samples, |input| check(&String::from_utf8_lossy(input)));
}

fn mutated(samples: &[&str], rng: &mut Rng) -> Vec<u8> {
    let sample = |rng: &mut Rng| samples[rng.usize(..samples.len())].as_bytes();
    let mut input = sample(rng).to_vec();
    for _ in 0..rng.usize(1..5) {
        let (place, other) = (piece(&input, rng), sample(rng));
        let (place, new) = match rng.u8(..6) {
            0 => (place, Vec::new()),
            1 => (place.start..input.len(), Vec::new()),
            2 => (place, other[piece(other, rng)].to_vec()),
            3 => (place.clone(), input[place].repeat(1 << rng.u8(1..8))),
            4 => (place, vec![rng.u8(..)]),
            _ => (place.start..place.start, TRICKY_BYTES[rng.usize(..TRICKY_BYTES.len())].to_vec()),
        };
        input.splice(place, new);
    }
    input
}

/// A few bytes, or a few whole lines.
fn piece(input: &[u8], rng: &mut Rng) -> Range<usize> {
    let start = rng.usize(..=input.len());
    let longest = 1 << rng.u8(..7);
    let end = input.len().min(start + rng.usize(1..=longest));
    if rng.bool() {
        return start..end;
    }
    let line_start = memchr::memrchr(b'\n', &input[..start]).map_or(0, |at| at + 1);
    line_start..memchr::memchr(b'\n', &input[end..]).map_or(input.len(), |at| end + at + 1)
}

/// The input with two pieces repeated, since cost is often one long thing times many others.
fn enlarged(input: &[u8], pieces: &[Range<usize>; 2], size: usize) -> Vec<u8> {
    let mut enlarged = input.to_vec();
    for piece in pieces.iter().rev() {
        let repeated = input[piece.clone()].repeat(size / piece.len().max(1));
        enlarged.splice(piece.start..piece.start, repeated);
    }
    enlarged
}

/// How often Linux updates [`processor_time`], at the least.
const TICK: Duration = Duration::from_millis(10);

/// What this thread has used, whatever else the machine does. Zero where `/proc` does not tell.
fn processor_time() -> Duration {
    let figures = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    Duration::from_nanos(
        figures.split(' ').next().and_then(|figure| figure.parse().ok()).unwrap_or(0),
    )
}

fn fail(why: &str, input: &[u8]) -> ! {
    let (_, path) = tempfile::NamedTempFile::with_prefix("gainsay-fuzz-").unwrap().keep().unwrap();
    fs::write(&path, input).unwrap();
    panic!("{why}; the input is in {}", path.display());
}
