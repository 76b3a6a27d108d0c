//! A reproduction as one shell script, for a person to read and run.

use shell_words::quote;

use crate::base::paths;
use crate::base::text::{one_line, printable};
use crate::domain::finding::Finding;

/// A script that writes the reproduction's files, runs its command and removes the files again.
pub fn reproduction_script(finding: &Finding) -> Option<String> {
    let reproduction = finding.reproduction.as_ref()?;
    let mut script = format!(
        "#!/bin/sh\n\
         # {}: {}\n\
         # A model wrote this, and nothing confines it here: read it before you run it.\n\
         # Run it at the repository's root. While the defect is there, it fails and prints:\n\
         #   {}\n\
         set -euC\n",
        one_line(&finding.id),
        one_line(&finding.title),
        one_line(&reproduction.expect),
    );
    let mut written = Vec::new();
    for file in &reproduction.files {
        let path = format!("./{}", one_line(&paths::confined(&file.path)?));
        let content = printable(file.content.trim_end_matches('\n'));
        let end = (0..).map(|number| format!("END{number}")).find(|end| !content.contains(end))?;
        if let Some((folder, _)) = path.rsplit_once('/').filter(|(folder, _)| *folder != ".") {
            script += &format!("\nmkdir -p {}", quote(folder));
        }
        script += &format!("\ncat > {} <<'{end}'\n{content}\n{end}\n", quote(&path));
        written.push(path);
        script +=
            &format!("trap {} EXIT\n", quote(&format!("rm -f {}", shell_words::join(&written))));
    }
    Some(format!("{script}\nsh -c {}\n", quote(&printable(&reproduction.command))))
}
