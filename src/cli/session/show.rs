//! `afterwit session show`

use anyhow::Result;

use crate::base::id::SessionId;
use crate::cli::output::Format;
use crate::ops::Context;

pub fn run(_context: &Context, _id: &SessionId, _format: Format) -> Result<()> {
    anyhow::bail!("not built yet")
}
