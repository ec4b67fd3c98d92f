//! `afterwit forget`

use anyhow::Result;

use super::output::{Format, ID};
use crate::base::text;
use crate::ops::{Context, Library, curate};

/// Erase a memory's text from every file of afterwit, for good
#[derive(clap::Args)]
pub struct Args {
    /// A memory's id, or a unique start of it
    id: String,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        self.format.print(&curate::forget(&Library::here(&context)?, &self.id)?, |out, forgotten| {
            write!(out, "Forgot {ID}{}{ID:#}", forgotten.id)?;
            match forgotten.copies_erased {
                0 => writeln!(out),
                files => writeln!(
                    out,
                    ", and erased copies of its text in {}",
                    text::count(files, "file", "files")
                ),
            }
        })
    }
}
