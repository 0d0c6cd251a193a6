//! A page of Markdown, parted into prose and fenced blocks.

use std::path::Path;

pub struct Page {
    pub prose: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// The prose since the block before, on one line.
    pub lead: String,
    pub language: String,
    pub text: String,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

impl Page {
    pub fn read(path: impl AsRef<Path>) -> Self {
        let text = std::fs::read_to_string(root().join(path)).unwrap();
        let mut page = Self { prose: String::new(), blocks: Vec::new() };
        let (mut lines, mut lead) = (text.lines(), Vec::new());
        while let Some(line) = lines.next() {
            if let Some(language) = line.trim_start().strip_prefix("```") {
                let inside = lines.by_ref().take_while(|line| line.trim() != "```");
                let text = inside.flat_map(|line| [line, "\n"]).collect();
                page.blocks.push(Block { lead: std::mem::take(&mut lead).join(" "), language: language.into(), text });
            } else {
                lead.push(line);
                page.prose.extend([line, "\n"]);
            }
        }
        page
    }
}

/// What stands between each pair of `mark`s.
pub fn marked<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(mark).skip(1).step_by(2)
}

/// A line of output, less the seconds and the number that end a run's.
pub fn without_timing(line: &str) -> &str {
    line.rsplit_once("  (").filter(|(_, end)| end.contains("s, run ")).map_or(line, |(start, _)| start)
}
