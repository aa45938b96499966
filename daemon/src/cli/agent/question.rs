//! A call that waits for approval, laid out so that a command, an edit or a plan can be read.

use super::width;
use crate::cli::output::{DIM, STRONG, WARY, painted};
use crate::text::harmless;
use plugd_proto::Members;
use plugd_proto::wire::ApprovalRequest;

/// It is made of the arguments, whole, and not of the tool's card, which could leave something out.
pub fn describe(request: &ApprovalRequest) -> String {
    let one_line = |text: &str| harmless(text).replace('\n', " ");
    let reason = request.reason.as_deref().map(|reason| format!(": {}", one_line(reason))).unwrap_or_default();
    let mut text = format!(
        "{} {} needs approval ({}{reason})\n",
        painted("?", WARY),
        painted(&one_line(&request.tool), STRONG),
        one_line(&request.asked_by)
    );
    let Members(arguments) =
        request.arguments.decode().unwrap_or_else(|_| Members(vec![("arguments".into(), request.arguments.clone())]));
    for (name, value) in arguments {
        let name = painted(&format!("{}:", one_line(&name)), DIM);
        text += &match value.decode::<String>() {
            // The bar keeps a value from passing for another argument, or for a line of plugd's own.
            Ok(string) if !string.is_empty() => {
                format!("  {name}\n{}", string.split('\n').map(barred).collect::<String>())
            }
            _ => format!("  {name} {}\n", one_line(value.text())),
        };
    }
    text
}

/// A line that is too wide goes on behind a broken bar, since the terminal would wrap it with none.
fn barred(line: &str) -> String {
    let rows = width::wrap(line, 4, usize::MAX).join(&format!("\n  {} ", painted("┆", DIM)));
    format!("  {} {rows}\n", painted("│", DIM))
}
