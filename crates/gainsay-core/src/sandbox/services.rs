//! Starts the project's servers inside a run's sandbox. They end with the run.

use crate::settings::Service;

/// How often a service is asked whether it is ready, at ten times a second.
const MOST_TRIES: u32 = 600;

/// A script that returns once each service is ready, or else fails and says why on standard error.
pub fn script(services: &[Service]) -> String {
    let start = |(number, service): (usize, &Service)| {
        let command = shell_words::quote(&service.command);
        let ready = shell_words::quote(service.ready.as_deref().unwrap_or("true"));
        // A service may be a daemon, whose command exits with 0.
        format!(
            r#"log=$TMPDIR/service-{number}.log tries=0
            ({{ "$0" -c {command} || echo >"$log.failed"; }} >"$log" 2>&1 </dev/null &)
            until "$0" -c {ready} >/dev/null 2>&1; do
                if [ -e "$log.failed" ] || [ $((tries += 1)) -gt {MOST_TRIES} ]; then
                    printf 'the service `%s` did not get ready. Its output ends:\n' {command} >&2
                    tail -n 10 "$log" >&2
                    exit 1
                fi
                sleep 0.1
            done
            "#
        )
    };
    services.iter().enumerate().map(start).collect()
}
