//! `afterwit model`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::output::{BAD, FAINT, Format, GOOD, progress};
use crate::base::text;
use crate::context::Context;
use crate::model::{ModelSource, ModelState, ModelStatus};
use crate::{model, upkeep};

/// Show, install or remove the model that recalls by meaning
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<ModelCommand>,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum ModelCommand {
    /// Download the model (23 MB) and embed the memories stored so far
    Install {
        /// Take model_quantized.onnx and vocab.txt from a folder, and download nothing
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// Remove the model, and go back to recall by words
    Remove,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        match self.action {
            Some(ModelCommand::Install { from }) => install(&context, from)?,
            Some(ModelCommand::Remove) => _ = context.store.remove_model()?,
            None => {}
        }
        Format { json: self.json }.print(&model::status(&context.store), render)
    }
}

fn install(context: &Context, folder: Option<PathBuf>) -> Result<()> {
    if folder.is_some() || model::status(&context.store).state != ModelState::Installed {
        let bar = progress("Fetching  {wide_bar} {decimal_bytes} of {decimal_total_bytes}")?;
        bar.set_length(model::DOWNLOAD_BYTES);
        let source = folder.map_or_else(ModelSource::hub, ModelSource::Folder);
        model::install(&context.store, &source, &|bytes| bar.inc(bytes))?;
    }
    let bar = progress("Embedding {wide_bar} {pos} of {len}, {eta} left; safe to interrupt")?;
    bar.set_length(upkeep::backlog(context)? as u64);
    upkeep::complete(context, &|texts| bar.inc(texts as u64))
}

fn render(out: &mut dyn Write, ModelStatus { name, state, path }: &ModelStatus) -> io::Result<()> {
    match state {
        ModelState::Absent => {
            writeln!(out, "No model is installed, so recall is by words.")?;
            return writeln!(
                out,
                "`afterwit model install` downloads {name} (23 MB) to recall by meaning too."
            );
        }
        ModelState::Installed => {
            writeln!(out, "{name} is {GOOD}installed{GOOD:#}: recall is by words and meaning.")?
        }
        ModelState::Damaged { problem } => {
            writeln!(out, "{name} is {BAD}damaged{BAD:#}: {problem}.")?;
            writeln!(out, "`afterwit model install` replaces it.")?;
        }
    }
    writeln!(out, "{FAINT}{}{FAINT:#}", text::printable(&path.to_string_lossy()))
}
