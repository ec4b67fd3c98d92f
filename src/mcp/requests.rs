//! The host's requests on their way to the protocol's library, which builds a tree of each.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::base::{limits, skim};

const PIPE_BYTES: usize = 64 << 10;

/// Stdin, with each line skimmed.
pub fn skimmed() -> impl AsyncRead {
    let (writer, reader) = tokio::io::duplex(PIPE_BYTES);
    // However the relay ends, the server sees the end of its input.
    tokio::spawn(relay(writer));
    reader
}

async fn relay(mut server: impl AsyncWrite + Unpin) -> std::io::Result<()> {
    let mut stdin = BufReader::new(tokio::io::stdin());
    loop {
        let mut line = Vec::new();
        if (&mut stdin).take(limits::LINE_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        match line.strip_suffix(b"\n") {
            // The library refuses so long a line, and does not parse it.
            None if line.len() == limits::LINE_BYTES => server.write_all(&line).await?,
            request => {
                server.write_all(&skim::bounded(request.unwrap_or(&line))).await?;
                server.write_all(b"\n").await?;
            }
        }
    }
}
