//! The elements that the page is built of. Text is escaped here; what is called `html` already is.

use granum_io::frames::escaped;

/// Nothing, if there is no content.
pub(super) fn section(heading: &str, html: &str) -> String {
    match html {
        "" => String::new(),
        _ => format!(
            "<section>\n<h2>{}</h2>\n{html}</section>\n",
            escaped(heading)
        ),
    }
}

/// Figures side by side.
pub(super) fn plots(html: &str) -> String {
    match html {
        "" => String::new(),
        _ => format!("<div class=\"plots\">\n{html}</div>\n"),
    }
}

pub(super) fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>\n", escaped(text))
}

/// `mood` is `good`, `doubtful` or `bad`, and `lead` is set in bold before `text`.
pub(super) fn alert(mood: &str, lead: &str, text: &str) -> String {
    let (lead, text) = (escaped(lead), escaped(text));
    format!("<p class=\"alert {mood}\"><strong>{lead}</strong> {text}</p>\n")
}

pub(super) fn row(label: &str, cells: &[String]) -> String {
    let cell = |text: &String| format!("<td>{}</td>", escaped(text));
    let cells: String = cells.iter().map(cell).collect();
    format!("<tr><th>{}</th>{cells}</tr>\n", escaped(label))
}

/// Nothing, if there are no rows. On a narrow screen it scrolls sideways.
pub(super) fn table(headings: &[&str], rows_html: &str) -> String {
    if rows_html.is_empty() {
        return String::new();
    }
    let headings = headings.iter().map(|h| format!("<th>{}</th>", escaped(h)));
    let headings = String::from_iter(headings);
    format!(
        "<div class=\"table\"><table>\n<thead><tr>{headings}</tr></thead>\n{rows_html}</table></div>\n"
    )
}
