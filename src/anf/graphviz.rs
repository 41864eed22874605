//! What all the graphs that are written for Graphviz share.

/// The defaults of a graph, which it may add to.
pub const STYLE: &str = r##"graph [fontname="Helvetica", color="#b0bec5", style=rounded, labeljust=l]
node [fontname="Courier", fontsize=11]
edge [fontname="Helvetica", fontsize=9, arrowsize=0.7]"##;

/// In a label, Graphviz reads escapes after `\` and entities after `&`.
pub fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}
