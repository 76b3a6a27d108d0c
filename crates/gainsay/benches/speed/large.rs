//! A small change in a repository of 100,000 files.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use crate::code;
use crate::model::{self, Model};
use crate::repository::{Repository, Shape};
use crate::stopwatch::{Cost, median};
use crate::table::{Table, judged};

const FILES: usize = 100_000;
const ROUNDS: usize = 5;

/// Runs a review, and tells when its first call began.
type Review<'a> = &'a dyn Fn() -> (Cost, SystemTime);

pub fn measure() -> Result<Table, String> {
    let repository = Repository::new(Shape { other_files: FILES - 1, ..Shape::of(20) });
    // Git reads again each file that is as new as the index, which few are in a checkout in use.
    pause();
    repository.git("status --short");

    let (address, requests) = serve().map_err(|error| format!("cannot listen: {error}"))?;
    let by_api = || {
        let mut command = repository.gainsay(&format!("--model openai/any --base-url {address}"));
        let cost = Cost::of(command.env("OPENAI_API_KEY", "unused"), 3);
        (cost, requests.try_iter().min().expect("the server was asked"))
    };
    let by_program = || {
        let cost = repository.review("", Model::INSTANT);
        (cost, model::calls(&repository)[0].started)
    };
    let reviews: [(&str, usize, Review); 3] = [
        ("By an API", ROUNDS, &by_api),
        ("By a program, the first", 1, &by_program),
        ("By a program, later ones", ROUNDS, &by_program),
    ];

    let mut table =
        Table::new(&["Review", "Seconds to the first call", "Peak memory", "Files written"]);
    let mut edited = 0;
    for (name, rounds, review) in reviews {
        let mut round = || {
            // Each review is of another change, which is not committed.
            repository.write(&format!("code/{}", code::path(edited)), &code::module(edited, 0));
            edited += 1;
            repository.write(&format!("code/{}", code::path(edited)), &code::module(edited, 1));
            pause();
            let started = SystemTime::now();
            let (cost, first_call) = review();
            let wait = first_call.duration_since(started).unwrap_or_default();
            let written = written_since(&repository.path("home/.cache"), started);
            [wait.as_secs_f64(), cost.megabytes, written as f64]
        };
        let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();
        let [wait, megabytes, written] = [0, 1, 2].map(|at| median(rounds.iter().map(|it| it[at])));
        table.row([
            name.to_owned(),
            judged(wait, Some(1.0)),
            format!("{megabytes:.0} MB"),
            written.to_string(),
        ]);
    }
    Ok(table)
}

/// Lets the second pass in which files were last written.
fn pause() {
    thread::sleep(Duration::from_millis(1100));
}

/// An API that notes when it is asked for an answer, and refuses.
fn serve() -> io::Result<(String, mpsc::Receiver<SystemTime>)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("http://{}/v1", listener.local_addr()?);
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let mut method = [0; 4];
            if connection.read_exact(&mut method).is_ok() && &method == b"POST" {
                let _ = sender.send(SystemTime::now());
            }
            let refusal = "HTTP/1.1 401 No\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
            let _ = connection.write_all(refusal.as_bytes());
            let _ = io::copy(&mut connection, &mut io::sink());
        }
    });
    Ok((address, requests))
}

fn written_since(folder: &Path, time: SystemTime) -> usize {
    let second = time.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs() as i64;
    let count = |entry: fs::DirEntry| match entry.metadata().unwrap() {
        found if found.is_dir() => written_since(&entry.path(), time),
        found => usize::from(found.ctime() >= second),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(count).sum()
}
