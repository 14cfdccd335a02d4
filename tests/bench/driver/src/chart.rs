//! The cost of one pass run under each manager, as bars.

use crate::comparison::{Comparison, Unit};

const WIDTH: f64 = 720.0;
const LABELS: f64 = 200.0;
const LONGEST_BAR: f64 = 440.0;
const LINE: f64 = 22.0;

struct Bar<'a> {
    label: &'a str,
    nanoseconds: f64,
    is_ours: bool,
}

/// `comparisons` are those of the `passes` row, whose `what` is `Pass run, MANAGER, REPORT`.
pub fn draw(comparisons: &[Comparison]) -> String {
    let panels = ["unchanged", "changed"].map(|report| (report, bars(comparisons, report)));
    let longest = panels.iter().flat_map(|(_, bars)| bars).map(|bar| bar.nanoseconds).fold(0.0, f64::max);
    let text = |x: f64, y: f64, style: &str, text: &str| {
        format!(
            "<text x='{x:.0}' y='{y}' {style}>{}</text>\n",
            text.replace('&', "&amp;").replace('<', "&lt;")
        )
    };
    let (mut y, title) = (30.0, "CPU time of one trivial pass run (shorter is better)");
    let mut body = text(16.0, y, "font-size='16' font-weight='bold'", title);
    for (report, bars) in &panels {
        y += 1.5 * LINE;
        body += &text(16.0, y, "font-weight='bold'", &format!("The pass reports “{report}”"));
        for bar in bars {
            y += LINE;
            let (width, top) = (LONGEST_BAR * bar.nanoseconds / longest, y - 12.0);
            let fill = if bar.is_ours { "#0b62d6" } else { "#a3abb5" };
            body += &text(LABELS - 8.0, y, "text-anchor='end'", &bar.label.replace('`', ""));
            body += &format!("<rect x='{LABELS}' y='{top}' width='{width:.1}' height='15' fill='{fill}'/>\n");
            body += &text(LABELS + width + 6.0, y, "", &Unit::Nanoseconds.show(bar.nanoseconds));
        }
    }
    let height = y + LINE;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='13' fill='#1f2328'>\n<title>{title}</title>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n"
    )
}

fn bars<'a>(comparisons: &'a [Comparison], report: &str) -> Vec<Bar<'a>> {
    let mut bars = Vec::new();
    for comparison in comparisons {
        let label = match comparison.what.strip_suffix(report) {
            Some("Pass run, generated, ") => "ours, generated",
            Some("Pass run, loaded, ") => "ours, loaded at run time",
            _ => continue,
        };
        bars.push(Bar { label, nanoseconds: comparison.ours.best(), is_ours: true });
        bars.push(Bar { label: &comparison.beside, nanoseconds: comparison.peer.best(), is_ours: false });
    }
    bars.sort_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds));
    bars.dedup_by_key(|bar| bar.label);
    bars
}
